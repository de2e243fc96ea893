-- Keeps what is drawn of the unread changes in step with the server's list.

local async = require('writegate.async')
local config = require('writegate.config')
local documents = require('writegate.documents')
local keys = require('writegate.unread.keys')
local list = require('writegate.unread.list')
local marks = require('writegate.unread.marks')
local quickfix = require('writegate.unread.quickfix')
local reload = require('writegate.reload')
local requests = require('writegate.requests')
local showing = require('writegate.showing')
local stand_in = require('writegate.unread.stand_in')

local M = {}

local BEHIND = 'The file changed under your edits. :edit! drops them, and shows it.'
local DELETED = 'The file was deleted. :Writegate unread lists that.'

local is_wanted, is_asking = false, false

---The real path whose changes a buffer shows.
---@param buf integer
---@return string?
function M.path(buf)
  return stand_in.path(buf) or documents.path(buf)
end

---What there is to draw in a buffer. One that lacks the file's latest text does not have the hunks' lines.
---@param buf integer
---@return writegate.UnreadFile?
local function file_for(buf)
  local file = list.find(M.path(buf))
  if not file or stand_in.path(buf) or not documents.is_behind(buf) then
    return file
  end
  local why = file.operation == 'removed' and DELETED or BEHIND
  return vim.tbl_extend('force', file, { hunks = {}, warnings = { { message = why } } })
end

---@param buf integer
function M.draw(buf)
  local file = file_for(buf)
  if stand_in.path(buf) then
    stand_in.draw(buf, file)
  else
    marks.draw(buf, file)
  end
  if file then
    vim.b[buf].writegate_had_unread = true
    keys.map_decisions(buf)
  end
end

---@return table<integer, integer> ticks By loaded buffer.
local function ticks()
  local found = {}
  for _, buf in ipairs(vim.tbl_filter(vim.api.nvim_buf_is_loaded, vim.api.nvim_list_bufs())) do
    found[buf] = vim.api.nvim_buf_get_changedtick(buf)
  end
  return found
end

---@async
---@param buf integer
---@param asked_tick? integer The buffer's when the list was asked for.
local function update(buf, asked_tick)
  local is_in_real_file = list.find(documents.path(buf)) ~= nil
  if is_in_real_file then
    reload.catch_up(buf)
    -- The lines would be wrong for a buffer that has changed since. Sending its text asks again.
    if not vim.api.nvim_buf_is_loaded(buf) or vim.api.nvim_buf_get_changedtick(buf) ~= asked_tick then
      return
    end
  end
  if not marks.is_current(buf, file_for(buf)) then
    M.draw(buf)
  end
end

---@async
local function ask_and_draw()
  documents.flush()
  is_wanted = false
  local asked, before = ticks(), list.files()
  async.await(function(done)
    requests.send('writegate/unread', vim.empty_dict(), function(failure, answer)
      list.set(answer, failure)
      done()
    end)
  end)
  for buf in pairs(ticks()) do
    if vim.api.nvim_buf_is_loaded(buf) then
      update(buf, asked[buf])
    end
  end
  if not vim.deep_equal(before, list.files()) then
    keys.map_moves()
    quickfix.update()
    showing.refresh()
  end
end

---Asks the server for the list, one request at a time.
function M.refresh()
  is_wanted = true
  if is_asking then
    return
  end
  is_asking = true
  vim.schedule(coroutine.wrap(function()
    local succeeded, failure = true, nil
    while is_wanted and succeeded do
      succeeded, failure = pcall(ask_and_draw)
    end
    is_asking = false
    assert(succeeded, failure)
  end))
end

function M.toggle_old_lines()
  config.old_lines = not config.old_lines
  marks.expire()
  M.refresh()
end

function M.follow()
  -- A buffer's text is sent once typing pauses, so a key itself costs nothing here.
  documents.on_sent = function(buf)
    if is_asking or vim.b[buf].writegate_had_unread or (#list.files() > 0 and list.find(M.path(buf))) then
      M.refresh()
    end
  end
  local group = vim.api.nvim_create_augroup('writegate.unread', {})
  ---@param event string
  ---@param pattern string
  ---@param action fun(buf: integer)
  local function on(event, pattern, action)
    vim.api.nvim_create_autocmd(event, {
      group = group,
      pattern = pattern,
      callback = function(args)
        action(args.buf)
      end,
    })
  end
  on('BufReadCmd', stand_in.PREFIX .. '*', M.draw)
  on('BufWinEnter', '*', vim.schedule_wrap(marks.reveal_top))
  on('BufUnload', '*', marks.draw)
end

return M
