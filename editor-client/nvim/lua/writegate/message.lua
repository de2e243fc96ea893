-- One-line messages. A longer one would raise the hit-enter prompt, which swallows the person's next key.

local M = {}

---@param text string
---@param level? integer
function M.say(text, level)
  local line = vim.fn.strtrans('writegate: ' .. text)
  local room = math.max(vim.v.echospace, 20)
  if vim.fn.strdisplaywidth(line) > room then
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
