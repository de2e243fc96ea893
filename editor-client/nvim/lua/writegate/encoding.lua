-- The encoding that the person has stated for a buffer, as opposed to one that Neovim fell back on.

local M = {}

---Vim's names that are not WHATWG labels, or mean something else there.
local LABELS = {
  cp874 = 'windows-874',
  cp932 = 'shift_jis',
  cp936 = 'gbk',
  cp949 = 'euc-kr',
  cp950 = 'big5',
  ['euc-cn'] = 'gbk',
  macroman = 'macintosh',
  ['ucs-2'] = 'utf-16be',
  ['ucs-2le'] = 'utf-16le',
  ['utf-16'] = 'utf-16be',
}

---Notes whether the buffer is being read with `++enc`. Call it from `BufReadPost`.
---@param buf integer
function M.note_read(buf)
  vim.b[buf].writegate_encoding_given = vim.v.cmdarg:find('++enc=', 1, true) ~= nil
end

---@param buf integer
---@return string? name As in 'fileencoding'. UTF-8 needs no stating.
function M.stated(buf)
  local name = vim.bo[buf].fileencoding
  -- Any bytes at all read as latin1, so 'fileencodings' ends with it.
  local is_guess = name == 'latin1'
    and not vim.b[buf].writegate_encoding_given
    and (vim.b[buf].editorconfig or {}).charset ~= 'latin1'
  return name ~= '' and name ~= 'utf-8' and not is_guess and name or nil
end

---@param buf integer
---@return string? label A WHATWG label.
function M.label(buf)
  local name = M.stated(buf)
  return name and (LABELS[name] or (name:gsub('^8bit%-', ''):gsub('^2byte%-', '')))
end

return M
