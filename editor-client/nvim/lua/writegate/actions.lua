-- What the person can do with the review on show, and with those that wait.

local message = require('writegate.message')
local queue = require('writegate.queue')
local requests = require('writegate.requests')
local showing = require('writegate.showing')
local status = require('writegate.status')

local M = {}

---@param view? writegate.View Without one, nothing is decided.
---@param decision 'accepted'|'rejected'
---@param words? string Added to the comment.
---@param rest? table
local function decide(view, decision, words, rest)
  if not view then
    return
  end
  local draft = view.proposal:current()
  if words then
    draft.comment = draft.comment and draft.comment .. '\n' .. words or words
  end
  showing.decide(decision, rest)
end

---@param words? string
function M.accept(words)
  decide(showing.decidable(), 'accepted', words)
end

---@param words? string
function M.accept_task(words)
  local view = showing.decidable()
  if view and not view.proposal:current().review.can_allow_task then
    message.warn('nothing more can come in this task. Use :Writegate accept')
  elseif view then
    decide(view, 'accepted', words, { allow = 'task' })
  end
end

---@param words? string
function M.accept_conversation(words)
  local view = showing.decidable()
  if view and not view.proposal:current().review.can_allow_conversation then
    message.warn('this proposal belongs to no conversation. Use :Writegate accept')
  elseif view then
    decide(view, 'accepted', words, { allow = 'conversation' })
  end
end

---@param words? string
function M.accept_folder(words)
  local view = showing.decidable()
  local glob = view and view.proposal:current().review.folder_glob
  if view and not glob then
    message.warn("no one folder's grant could cover this. Use :Writegate accept")
  elseif view then
    decide(view, 'accepted', words, { allow = { glob = glob } })
  end
end

local function accept_and_review_afterwards()
  decide(showing.decidable(), 'accepted', nil, { allow = { glob = status.ALL_FILES } })
end

---@param words? string
function M.reject(words)
  decide(showing.decidable(), 'rejected', words)
end

---@param words? string
function M.reject_rest(words)
  decide(showing.decidable(), 'rejected', words, { reject = 'task' })
end

function M.later()
  if showing.in_sight() then
    showing.decide('later')
  end
end

---Passes on the words that were given, or else asks for them. Empty words are passed on as none.
---@param proposal writegate.Proposal
---@param words? string
---@param prompt { prompt: string, default?: string }
---@param set fun(words: string?)
local function with_words(proposal, words, prompt, set)
  local function take(typed)
    if typed then
      set(vim.trim(typed) ~= '' and typed or nil)
      showing.refresh()
      if not proposal:is_open() then
        message.warn('this review has ended here. :Writegate drafts has your comment.')
      end
    end
  end
  if words then
    take(words)
  else
    vim.ui.input(prompt, take)
  end
end

---Sets the words that go to the agent with the decision.
---@param words? string
function M.comment(words)
  local view = showing.in_sight()
  if not view then
    return
  end
  local draft = view.proposal:current()
  local prompt = { prompt = 'Comment for the agent: ', default = draft.comment }
  with_words(view.proposal, words, prompt, function(comment)
    draft.comment = comment
    draft:save()
  end)
end

---@param words? string
function M.line_comment(words)
  local view = showing.in_sight()
  if not view then
    return
  end
  local draft, line = view.proposal:current(), view:draft_line()
  local prompt = { prompt = ('Comment on line %d: '):format(line), default = draft:line_comment(line) }
  with_words(view.proposal, words, prompt, function(comment)
    draft:set_line_comment(line, comment)
  end)
end

---Leaves the file on show out of its set, or puts it back.
function M.leave_out()
  local view = showing.in_sight()
  if view and view.proposal.count == 1 then
    message.warn('this is the only file. Use :Writegate reject')
  elseif view then
    view.proposal:current():toggle_left_out()
    showing.refresh()
  end
end

---@param step integer
local function move(step)
  local view = showing.in_sight()
  if view and view.proposal.drafts[view.proposal.index + step] then
    view:show_file(view.proposal.index + step)
  elseif view then
    message.say(step > 0 and 'this is the last file.' or 'this is the first file.')
  end
end

function M.next_file()
  move(1)
end

function M.previous_file()
  move(-1)
end

function M.as_sent()
  local view = showing.in_sight()
  if not view then
    return
  end
  local draft = view.proposal:current()
  local edited = draft:work().text
  if not draft.review.as_sent then
    message.say('this text had no clean-up.')
  elseif edited and edited ~= draft.review.as_sent then
    message.warn('that would replace your edits. :edit! drops them first.')
  else
    draft:replace(draft.review.as_sent)
    showing.refresh()
  end
end

---Ends every grant of the workspace.
function M.revoke()
  requests.request('writegate/revokeGrant', vim.empty_dict(), function()
    message.say('no grant holds now.')
  end)
end

---@param proposal writegate.Proposal
---@return [string, fun()][]
local function choices(proposal)
  local draft = proposal:current()
  local review, found = draft.review, {}
  ---@param is_offered any
  ---@param label string
  ---@param action fun()
  local function offer(is_offered, label, action)
    if is_offered then
      found[#found + 1] = { vim.fn.strtrans(label), action }
    end
  end
  -- A picker starts at its first item, so that one decides nothing.
  offer(true, 'Comment on this line', M.line_comment)
  offer(proposal.count > 1, draft.is_left_out and 'Put this file back' or 'Leave out this file', M.leave_out)
  offer(review.as_sent, 'Take the text as sent', M.as_sent)
  offer(review.can_allow_task, 'Accept, and the rest of this task', M.accept_task)
  offer(review.can_allow_conversation, 'Accept, and the rest of this conversation', M.accept_conversation)
  local folder = ('Always accept this folder in this project (%s)'):format(review.folder_glob)
  offer(review.folder_glob, folder, M.accept_folder)
  offer(review.folder_glob, 'Accept, and review afterwards in this project', accept_and_review_afterwards)
  offer(review.can_allow_task, 'Reject the rest', M.reject_rest)
  offer(true, 'Decide later', M.later)
  offer(#status.grants() > 0, 'Revoke all grants', M.revoke)
  return found
end

---@param item [string, any]
---@return string
local function label_of(item)
  return item[1]
end

function M.menu()
  local view = showing.in_sight()
  if not view then
    return
  end
  local draft = view.proposal:current()
  vim.ui.select(choices(view.proposal), { prompt = view.proposal:title(), format_item = label_of }, function(choice)
    -- Another proposal may have taken its place while the menu was open.
    if choice and showing.in_sight() == view and view.proposal:current() == draft then
      choice[2]()
    end
  end)
end

---Lets the person pick among all the reviews that wait in the workspace.
function M.list()
  local items = {}
  for _, proposal in ipairs(queue.here()) do
    local remark = proposal:totals().warned > 0 and '  (has warnings)' or ''
    items[#items + 1] = { proposal:title() .. remark, proposal.id }
  end
  for _, pending in ipairs(queue.elsewhere()) do
    local place = pending.held_by and 'open in ' .. pending.held_by or 'left for later'
    items[#items + 1] = { vim.fn.strtrans(('%s  (%s)'):format(pending.title, place)), pending.id }
  end
  if #items == 0 then
    return message.say('no proposal is waiting.')
  end
  vim.ui.select(items, { prompt = 'Proposals', format_item = label_of }, function(item)
    if item then
      showing.go_to(item[2])
    end
  end)
end

return M
