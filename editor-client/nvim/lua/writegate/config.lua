-- The person's options, and their defaults.

---@class writegate.Keys
---@field accept? string|false
---@field reject? string|false
---@field comment? string|false
---@field line_comment? string|false
---@field leave_out? string|false
---@field next_file? string|false
---@field previous_file? string|false
---@field list? string|false
---@field menu? string|false

---@class writegate.Options
---@field cmd? string[] The server's command line.
---@field auto_open? boolean Whether a proposal opens by itself once typing pauses.
---@field corner? boolean Whether a note in the corner says what waits and which grants hold.
---@field keys? writegate.Keys Normal-mode keys in the review's tab page.

local M = {
  cmd = { 'writegate', 'lsp' },
  auto_open = false,
  corner = true,
  ---@type writegate.Keys
  keys = {
    accept = '<LocalLeader>y',
    reject = '<LocalLeader>n',
    comment = '<LocalLeader>c',
    line_comment = '<LocalLeader>m',
    leave_out = '<LocalLeader>x',
    next_file = ']f',
    previous_file = '[f',
    list = '<LocalLeader>l',
    menu = '<LocalLeader>a',
  },
}

local TYPES = { cmd = 'table', auto_open = 'boolean', corner = 'boolean', keys = 'table' }

---@param keys writegate.Keys
local function set_keys(keys)
  for name, key in pairs(keys) do
    assert(M.keys[name] ~= nil, ('writegate has no key "%s"; see :help writegate-options'):format(name))
    -- A key that the person chose must not also do what it does by default.
    for other, taken in pairs(M.keys) do
      if key and taken and keys[other] == nil and vim.keycode(taken) == vim.keycode(key) then
        M.keys[other] = false
      end
    end
    M.keys[name] = key
  end
end

---@param options? writegate.Options
function M.set(options)
  for name, value in pairs(options or {}) do
    assert(TYPES[name], ('writegate has no option "%s"; see :help writegate-options'):format(name))
    vim.validate(name, value, TYPES[name])
    if name == 'keys' then
      set_keys(value)
    else
      M[name] = value
    end
  end
end

return M
