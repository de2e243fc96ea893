-- The person's options, and their defaults.

---@class writegate.Keys
---@field accept? string|false
---@field reject? string|false
---@field comment? string|false
---@field list? string|false

---@class writegate.Options
---@field cmd? string[] The server's command line.
---@field auto_open? boolean Whether a proposal opens by itself once typing pauses.
---@field keys? writegate.Keys Normal-mode keys in the review's tab page.

local M = {
  cmd = { 'writegate', 'lsp' },
  auto_open = true,
  ---@type writegate.Keys
  keys = { accept = '<LocalLeader>y', reject = '<LocalLeader>n', comment = '<LocalLeader>c', list = '<LocalLeader>l' },
}

local TYPES = { cmd = 'table', auto_open = 'boolean', keys = 'table' }

---@param options? writegate.Options
function M.set(options)
  for name, value in pairs(options or {}) do
    assert(TYPES[name], ('writegate has no option "%s"; see :help writegate-options'):format(name))
    vim.validate(name, value, TYPES[name])
    M[name] = name == 'keys' and vim.tbl_extend('force', M.keys, value) or value
  end
end

return M
