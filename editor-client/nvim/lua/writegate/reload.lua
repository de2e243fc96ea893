-- Brings a buffer up to date after the server has written its file, keeping whatever was typed meanwhile.

local async = require('writegate.async')
local documents = require('writegate.documents')
local encoding = require('writegate.encoding')
local message = require('writegate.message')
local text = require('writegate.text')

local M = {}

---Where a line, from 1, has moved to.
---@param line integer
---@param hunks writegate.Hunk[]
---@return integer
local function moved(line, hunks)
  local shift = 0
  for _, hunk in ipairs(hunks) do
    if hunk.old + hunk.old_count < line then
      shift = shift + hunk.new_count - hunk.old_count
    end
  end
  return line + shift
end

---@param buf integer
---@return string[]
local function lines_of(buf)
  return vim.api.nvim_buf_get_lines(buf, 0, -1, true)
end

---Changes only the lines that differ, so that the others keep their marks and line ends.
---@param buf integer
---@param wanted string
local function patch(buf, wanted)
  local old, new = lines_of(buf), text.lines(wanted)
  for index, line in ipairs(old) do
    old[index] = line:gsub('\r$', '')
  end
  for hunk in vim.iter(text.hunks(old, new)):rev() do
    local lines = vim.list_slice(new, hunk.new + 1, hunk.new + hunk.new_count)
    vim.api.nvim_buf_set_lines(buf, hunk.old, hunk.old + hunk.old_count, true, lines)
  end
end

---Reads the file again, which also stops `:write` from warning that it has changed. Cursors stay with their text.
---@param buf integer
---@param unsaved? string Text to leave in the buffer.
local function reread(buf, unsaved)
  local old, views = lines_of(buf), {}
  for _, win in ipairs(vim.fn.win_findbuf(buf)) do
    views[win] = vim.api.nvim_win_call(win, vim.fn.winsaveview)
  end
  local stated, is_listed = encoding.stated(buf), vim.bo[buf].buflisted
  vim.api.nvim_buf_call(buf, function()
    vim.cmd('silent keepalt keepjumps edit!' .. (stated and ' ++enc=' .. vim.fn.fnameescape(stated) or ''))
  end)
  vim.bo[buf].buflisted = is_listed
  documents.send(buf)
  if unsaved then
    patch(buf, unsaved)
    documents.send(buf)
  end
  local hunks = next(views) and text.hunks(old, lines_of(buf)) or {}
  for win, view in pairs(views) do
    view.lnum, view.topline = moved(view.lnum, hunks), view.topline == 1 and 1 or moved(view.topline, hunks)
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview(view)
    end)
  end
end

---Whether reading the file now would fail, or cut short a selection, an operator or a completion.
---@param buf integer
---@return boolean
local function is_busy(buf)
  local mode = vim.api.nvim_get_mode().mode
  local in_command = mode:find('^[vVsS\22\19]') ~= nil or vim.startswith(mode, 'no') or vim.fn.pumvisible() == 1
  return vim.fn.getcmdwintype() ~= '' or (buf == vim.api.nvim_get_current_buf() and in_command)
end

---@async
---@param client vim.lsp.Client
---@param buf integer
---@param texts? { before: string, after: string }
---@return boolean shows_file Whether the buffer has taken the write in.
function M.update(client, buf, texts)
  while is_busy(buf) do
    async.sleep(50)
  end
  if not vim.api.nvim_buf_is_loaded(buf) then
    return false
  end
  local held = documents.text(buf)
  if not vim.bo[buf].modified or (texts and (held == texts.before or held == texts.after)) then
    reread(buf)
    return true
  end
  local merged = texts
    and async.await(function(done)
      local sides = { base = texts.before, ours = held, theirs = texts.after }
      ---@diagnostic disable-next-line: param-type-mismatch
      client:request('writegate/merge', sides, function(_, result)
        done(result)
      end)
    end)
  if not vim.api.nvim_buf_is_loaded(buf) or is_busy(buf) or documents.text(buf) ~= held then
    return M.update(client, buf, texts)
  elseif merged then
    reread(buf, merged.text)
  else
    message.warn(('your unsaved text clashes with the write to %s'):format(vim.fn.bufname(buf)))
  end
  return merged ~= nil
end

return M
