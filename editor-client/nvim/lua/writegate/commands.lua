-- The `:Writegate` command.

local drafts = require('writegate.drafts')
local message = require('writegate.message')
local queue = require('writegate.queue')
local server = require('writegate.server')

local M = {}

---Lets the person pick a past write, and has the server propose its undo.
local function undo()
  local client = server.client
  if not client then
    return message.warn('the server is not running. See :checkhealth writegate')
  end
  ---@param method string
  ---@param params table
  ---@param on_result fun(result: any)
  local function request(method, params, on_result)
    ---@diagnostic disable-next-line: param-type-mismatch
    client:request(method, params, function(failure, result)
      if failure then
        return message.warn(failure.message)
      end
      on_result(result)
    end)
  end
  local function describe(entry)
    return vim.fn.strtrans(('%s  +%d -%d  by %s'):format(entry.path, entry.added, entry.removed, entry.caller))
  end
  request('writegate/history', { limit = 20 }, function(entries)
    entries = vim.tbl_filter(function(entry)
      return entry.can_undo
    end, entries)
    if #entries == 0 then
      return message.say('there is no recent write to undo.')
    end
    vim.ui.select(entries, { prompt = 'Undo which write? (newest first)', format_item = describe }, function(entry)
      if entry then
        request('writegate/undo', { id = entry.id }, function(outcome)
          if outcome.status == 'refused' or outcome.status == 'conflict' then
            message.warn(outcome.message)
          end
        end)
      end
    end)
  end)
end

---@type table<string, fun(words?: string)>
local ACTIONS = {
  accept = queue.accept,
  comment = queue.comment,
  drafts = drafts.pick,
  list = queue.list,
  open = queue.open,
  reject = queue.reject,
  restart = server.restart,
  undo = undo,
}

---@param prefix string
---@return string[]
local function names(prefix)
  local found = vim.tbl_filter(function(name)
    return vim.startswith(name, prefix)
  end, vim.tbl_keys(ACTIONS))
  table.sort(found)
  return found
end

function M.define()
  vim.api.nvim_create_user_command('Writegate', function(command)
    local name, words = vim.trim(command.args):match('^(%S*)%s*(.*)$')
    local action = ACTIONS[name == '' and 'open' or name:lower()]
    if not action then
      return message.warn(('no command "%s". See :help :Writegate'):format(name))
    end
    action(words ~= '' and words or nil)
  end, {
    nargs = '*',
    desc = "Review agents' proposals",
    complete = function(prefix, line)
      return line:find('^%s*%S+%s+%S*$') and names(prefix) or {}
    end,
  })
end

return M
