-- The `:Writegate` command.

local actions = require('writegate.actions')
local history = require('writegate.history')
local message = require('writegate.message')
local navigation = require('writegate.unread.navigation')
local queue = require('writegate.queue')
local quickfix = require('writegate.unread.quickfix')
local server = require('writegate.server')
local showing = require('writegate.showing')
local unread = require('writegate.unread')
local unread_actions = require('writegate.unread.actions')
local unread_list = require('writegate.unread.list')

local M = {}

---Goes to the review, or else to an unread change.
local function open()
  if queue.pending() == 0 and #unread_list.files() > 0 then
    navigation.next()
  else
    showing.open()
  end
end

---@alias writegate.Action fun(words?: string, range?: writegate.Range)

---Each also has a `<Plug>` mapping.
---@type table<string, writegate.Action>
local UNREAD_ACTIONS = {
  afterwards = unread_actions.review_afterwards,
  beforehand = unread_actions.review_beforehand,
  ['comment-hunk'] = unread_actions.comment,
  ['keep-all'] = unread_actions.keep_all,
  ['keep-file'] = unread_actions.keep_file,
  ['keep-hunk'] = unread_actions.keep_hunk,
  ['next-hunk'] = navigation.next,
  ['old-lines'] = unread.toggle_old_lines,
  ['previous-hunk'] = navigation.previous,
  ['undo-all'] = unread_actions.undo_all,
  ['undo-file'] = unread_actions.undo_file,
  ['undo-hunk'] = unread_actions.undo_hunk,
  unread = quickfix.open,
}

---@type table<string, writegate.Action>
local ACTIONS = vim.tbl_extend('error', UNREAD_ACTIONS, {
  accept = actions.accept,
  ['accept-conversation'] = actions.accept_conversation,
  ['accept-folder'] = actions.accept_folder,
  ['accept-task'] = actions.accept_task,
  ['as-sent'] = actions.as_sent,
  comment = actions.comment,
  drafts = history.drafts,
  history = history.show,
  later = actions.later,
  ['leave-out'] = actions.leave_out,
  ['line-comment'] = actions.line_comment,
  list = actions.list,
  menu = actions.menu,
  ['next-file'] = actions.next_file,
  open = open,
  ['previous-file'] = actions.previous_file,
  reject = actions.reject,
  ['reject-rest'] = actions.reject_rest,
  restart = server.restart,
  revoke = actions.revoke,
  undo = history.undo,
  ['undo-task'] = history.undo_task,
})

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
    action(words ~= '' and words or nil, command.range > 0 and { command.line1, command.line2 } or nil)
  end, {
    nargs = '*',
    range = true,
    desc = "Review agents' proposals",
    complete = function(prefix, line)
      return line:find('^%s*%S+%s+%S*$') and names(prefix) or {}
    end,
  })
  for name in pairs(UNREAD_ACTIONS) do
    vim.keymap.set('n', ('<Plug>(writegate-%s)'):format(name), ('<Cmd>Writegate %s<CR>'):format(name))
  end
  for _, name in ipairs({ 'keep-hunk', 'undo-hunk' }) do
    vim.keymap.set('x', ('<Plug>(writegate-%s)'):format(name), (':Writegate %s<CR>'):format(name), { silent = true })
  end
end

return M
