-- One-line messages. A longer one would raise the hit-enter prompt, which swallows the person's next key.

local corner = require('writegate.corner')

local M = {}

---How long the whole of a message that was cut short stays in the corner.
local READING_MS = 10000

local timer = assert(vim.uv.new_timer())

local function clear_corner()
  corner.set('message', {})
end

---@param text string
---@param level? integer
function M.say(text, level)
  local line = vim.fn.strtrans('writegate: ' .. text)
  local room = math.max(vim.v.echospace, 20)
  clear_corner()
  if vim.fn.strdisplaywidth(line) > room then
    corner.set('message', { line })
    timer:start(READING_MS, 0, vim.schedule_wrap(clear_corner))
    line = vim.fn.printf('%.' .. room - 1 .. 'S…', line)
  end
  -- Two messages between redraws raise the prompt too.
  vim.cmd.redraw()
  vim.notify(line, level)
end

---@param text string
function M.warn(text)
  M.say(text, vim.log.levels.WARN)
end

return M
