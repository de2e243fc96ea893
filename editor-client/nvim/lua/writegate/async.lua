-- Waiting inside a request's handler, which Neovim runs as a coroutine.

local M = {}

---Calls `start`, and returns what it passes to `done`, now or later.
---@async
---@param start fun(done: fun(value: any))
---@return any
function M.await(start)
  local thread = coroutine.running()
  start(vim.schedule_wrap(function(value)
    assert(coroutine.resume(thread, value))
  end))
  return coroutine.yield()
end

---@async
---@param milliseconds integer
function M.sleep(milliseconds)
  M.await(function(done)
    vim.defer_fn(done, milliseconds)
  end)
end

---@return number milliseconds
function M.now()
  return vim.uv.hrtime() / 1e6
end

return M
