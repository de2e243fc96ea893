-- The protocol's text, which has `\n` line ends, to and from a buffer's lines.

local M = {}

---@diagnostic disable-next-line: deprecated
local diff = vim.text.diff or vim.diff

---@param text string
---@return string[]
function M.lines(text)
  local lines = vim.split(text, '\n', { plain = true })
  if #lines > 1 and lines[#lines] == '' then
    lines[#lines] = nil
  end
  return lines
end

---@param text string
---@return boolean
function M.lacks_final_newline(text)
  return text ~= '' and text:sub(-1) ~= '\n'
end

---@param buf integer
---@param final_newline boolean
---@return string
function M.of_buffer(buf, final_newline)
  local text = table.concat(vim.api.nvim_buf_get_lines(buf, 0, -1, true), '\n')
  -- An empty buffer and one empty line differ only in their byte count.
  if text == '' and vim.api.nvim_buf_call(buf, vim.fn.wordcount).bytes == 0 then
    return ''
  end
  text = final_newline and text .. '\n' or text
  -- A file with mixed line ends keeps its CRs in the buffer.
  return text:find('\r', 1, true) and (text:gsub('\r\n?', '\n')) or text
end

---@param text string
---@param edits lsp.TextEdit[] In order, with UTF-8 positions.
---@return string
function M.apply(text, edits)
  local starts = { 1 }
  for start in text:gmatch('\n()') do
    starts[#starts + 1] = start --[[@as integer]]
  end
  ---@param position lsp.Position
  local function offset(position)
    return (starts[position.line + 1] or #text + 1) + position.character
  end
  local parts, done = {}, 1
  for _, edit in ipairs(edits) do
    vim.list_extend(parts, { text:sub(done, offset(edit.range.start) - 1), edit.newText })
    done = offset(edit.range['end'])
  end
  return table.concat(parts) .. text:sub(done)
end

---Lines that differ. `old` and `new` count from 0.
---@class writegate.Hunk
---@field old integer
---@field old_count integer
---@field new integer
---@field new_count integer

---@param old string[]
---@param new string[]
---@return writegate.Hunk[]
function M.hunks(old, new)
  local found = diff(table.concat(old, '\n') .. '\n', table.concat(new, '\n') .. '\n', { result_type = 'indices' })
  return vim.tbl_map(function(hunk)
    local old_start, old_count, new_start, new_count = unpack(hunk)
    return {
      old = old_start - math.min(old_count, 1),
      old_count = old_count,
      new = new_start - math.min(new_count, 1),
      new_count = new_count,
    }
  end, found --[[@as integer[][] ]])
end

return M
