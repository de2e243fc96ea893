-- Finds the moment to show a review without taking keys that were meant for somewhere else.

local async = require('writegate.async')

local M = {}

---How long typing must have paused.
local PAUSE_MS = 1000
local POLL_MS = 100

local last_key = -math.huge
---@type fun()?
local on_next_key
local timer = assert(vim.uv.new_timer())
---@type integer?
local hint

vim.on_key(function(_, typed)
  if typed ~= '' then
    last_key = async.now()
    local action = on_next_key
    on_next_key = nil
    if action then
      action()
    end
  end
end, vim.api.nvim_create_namespace('writegate.attention'))

---Runs `action` before the next typed key takes effect. `nil` cancels that.
---@param action fun()?
function M.before_next_key(action)
  on_next_key = action
end

---Whether the person has paused in Normal mode, and not in a picker or a pop-up.
---@return boolean
function M.is_idle()
  local mode = vim.api.nvim_get_mode().mode
  return (mode == 'n' or mode == 'nt')
    and async.now() - last_key >= PAUSE_MS
    and vim.fn.state('mo') == ''
    and vim.fn.reg_recording() == ''
    and vim.fn.getcmdwintype() == ''
    and (mode == 'nt' or vim.api.nvim_win_get_config(0).relative == '')
end

local function hide_hint()
  if hint and vim.api.nvim_buf_is_valid(hint) then
    vim.api.nvim_buf_delete(hint, { force = true })
  end
  hint = nil
end

---A corner note, since "-- INSERT --" would hide a message.
local function show_hint()
  if vim.fn.getcmdwintype() ~= '' or (hint and vim.fn.bufwinid(hint) ~= -1) then
    return
  end
  hide_hint()
  local line = ' writegate: a review opens when you pause in Normal mode '
  hint = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(hint, 0, -1, true, { line })
  vim.api.nvim_open_win(hint, false, {
    relative = 'editor',
    anchor = 'SE',
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = #line,
    height = 1,
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
end

function M.cancel()
  timer:stop()
  if vim.fn.getcmdwintype() == '' then
    hide_hint()
  end
end

---Runs `action` once the person pauses in Normal mode, in place of any action that still waits.
---@param action fun()
function M.when_idle(action)
  local function check()
    if not timer:is_active() then
      return
    elseif M.is_idle() then
      M.cancel()
      action()
    else
      show_hint()
    end
  end
  timer:start(0, POLL_MS, vim.schedule_wrap(check))
end

return M
