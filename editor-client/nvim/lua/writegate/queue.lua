-- The proposals that wait for the person, of which one at a time is on show.

local View = require('writegate.view')
local attention = require('writegate.attention')
local config = require('writegate.config')
local documents = require('writegate.documents')
local drafts = require('writegate.drafts')
local header = require('writegate.header')
local message = require('writegate.message')
local problems = require('writegate.problems')

local M = {}

---A key that comes this soon after a review appeared was pressed before the person saw it.
local REACTION_MS = 700

---@type writegate.Proposal[]
local waiting = {}
---Answered, and not yet settled by the server.
---@type table<string, writegate.Proposal>
local decided = {}
---@type writegate.View?
local view
---Runs while the review on show is too new to have been seen.
local unseen = assert(vim.uv.new_timer())
---Runs just after a decision, when the same key may come again.
local repeating = assert(vim.uv.new_timer())

---@return integer
function M.pending()
  return #vim.tbl_filter(function(proposal)
    return not proposal.ended
  end, waiting)
end

local function refresh()
  if view then
    view:set_header(header.rows(view.proposal, M.pending() - 1, not unseen:is_active() and not repeating:is_active()))
  end
  vim.cmd.redrawstatus({ bang = true })
end

---@param timer uv.uv_timer_t
local function start(timer)
  vim.uv.update_time()
  timer:start(REACTION_MS, 0, function()
    attention.before_next_key(nil)
    vim.schedule(refresh)
  end)
end

local function close_view()
  local closing = view
  view = nil
  unseen:stop()
  attention.before_next_key(nil)
  if closing then
    closing:close()
  end
end

---@param proposal writegate.Proposal
---@param guard? uv.uv_timer_t To start, if the person did not ask for this proposal.
local function show(proposal, guard)
  attention.cancel()
  close_view()
  local keys = {}
  for name, key in pairs(config.keys) do
    if key then
      keys[key] = { action = M[name], description = 'writegate: ' .. name }
    end
  end
  local opened
  opened = View.open(proposal, keys, function()
    if view == opened then
      M.decide('rejected')
    end
  end)
  view = opened
  if not proposal.ended then
    problems.borrow(proposal.review.id, vim.uri_to_fname(proposal.review.uri))
  end
  if guard then
    start(guard)
  end
  refresh()
  opened:reveal_first_change()
end

---Shows the first proposal once the person pauses. A key that comes at once still goes where they were.
local function offer()
  if view or #waiting == 0 then
    return attention.cancel()
  elseif not config.auto_open then
    return
  end
  attention.when_idle(function()
    show(waiting[1], unseen)
    attention.before_next_key(function()
      close_view()
      offer()
    end)
  end)
end

---@param proposal writegate.Proposal
local function remove(proposal)
  waiting = vim.tbl_filter(function(other)
    return other ~= proposal
  end, waiting)
  proposal:release()
  refresh()
end

---@param proposal writegate.Proposal
function M.add(proposal)
  waiting[#waiting + 1] = proposal
  if not config.auto_open then
    message.say(':Writegate shows it: ' .. proposal:summary())
  end
  refresh()
  offer()
end

---Goes to the review on show, or the first that waits.
---@param guard? uv.uv_timer_t
local function open(guard)
  if #waiting == 0 then
    return message.say('no proposal is waiting.')
  end
  show(view and view.proposal or waiting[1], guard)
end

function M.open()
  open()
end

---Answers the proposal on show, and shows the next.
---@param decision 'accepted'|'rejected'
function M.decide(decision)
  local proposal = assert(view).proposal
  local was_watching = assert(view):is_current()
  proposal:keep()
  if not proposal.ended then
    decided[proposal.review.id] = proposal
    documents.flush()
    local review = { decision = decision, text = proposal:edits(), comment = proposal.comment }
    proposal.answer({ applied = decision == 'accepted', review = review })
  end
  close_view()
  remove(proposal)
  if was_watching and #waiting > 0 then
    show(waiting[1], repeating)
  else
    offer()
  end
end

---The proposal that the person is looking at. If there is none, this shows one, or says why not.
---@return writegate.Proposal?
local function in_sight()
  if not (view and view:is_current()) then
    open(repeating)
  elseif repeating:is_active() then
    start(repeating)
    message.warn('this is another proposal. Look at it, then decide.')
  else
    return view.proposal
  end
  refresh()
end

---@param comment? string
function M.accept(comment)
  local proposal = in_sight()
  if proposal and proposal.ended then
    message.warn('this review has ended, so it can no longer be accepted.')
  elseif proposal then
    proposal.comment = comment or proposal.comment
    M.decide('accepted')
  end
end

---@param comment? string
function M.reject(comment)
  local proposal = in_sight()
  if proposal then
    proposal.comment = comment or proposal.comment
    M.decide('rejected')
  end
end

---Sets the words that go to the agent with the decision.
---@param comment? string
function M.comment(comment)
  local proposal = in_sight()
  if not proposal then
    return
  end
  local function set(words)
    if words then
      proposal.comment = vim.trim(words) ~= '' and words or nil
      refresh()
    end
  end
  if comment then
    set(comment)
  else
    vim.ui.input({ prompt = 'Comment for the agent: ', default = proposal.comment }, set)
  end
end

function M.list()
  if #waiting == 0 then
    return message.say('no proposal is waiting.')
  end
  ---@param proposal writegate.Proposal
  local function describe(proposal)
    local remark = proposal.ended and '  (ended)' or #proposal.review.warnings > 0 and '  (has warnings)' or ''
    return proposal:summary() .. remark
  end
  vim.ui.select(vim.list_slice(waiting), { prompt = 'Proposals', format_item = describe }, function(proposal)
    if proposal and vim.list_contains(waiting, proposal) then
      show(proposal)
    end
  end)
end

---@param proposal writegate.Proposal
---@param why string
local function withdraw(proposal, why)
  proposal.ended = why
  proposal:keep()
  local is_shown = view ~= nil and view.proposal == proposal
  -- Closing the draft under someone who is typing would send the rest of their keys to another buffer.
  local is_in_use = is_shown and (vim.fn.getcmdwintype() ~= '' or assert(view):is_current() and not attention.is_idle())
  if not proposal:edits() and not is_in_use then
    if is_shown then
      close_view()
    end
    remove(proposal)
  end
  refresh()
  offer()
end

---@param id string
function M.withdraw(id)
  for _, proposal in ipairs(waiting) do
    if proposal.review.id == id and not proposal.ended then
      proposal.answer({ applied = false })
      withdraw(proposal, 'This proposal was withdrawn. Nothing was written.')
      message.say('the proposal was withdrawn: ' .. proposal.review.path)
    end
  end
end

---Puts a decided proposal back, to show the person what became of it.
---@param proposal writegate.Proposal
---@param why string
local function bring_back(proposal, why)
  proposal.ended = why
  proposal:keep()
  table.insert(waiting, 1, proposal)
  offer()
end

---@param outcome { id: string, path: string, status: string, message: string }
function M.settle(outcome)
  local proposal = decided[outcome.id]
  decided[outcome.id] = nil
  problems.give_back(outcome.id)
  local done = ({ written = 'wrote ', unchanged = 'no change to ', rejected = 'rejected the change to ' })[outcome.status]
  if done then
    drafts.discard(outcome.id)
    message.say(done .. outcome.path)
  elseif proposal then
    bring_back(proposal, 'Not written. The agent was told: ' .. outcome.message)
    message.warn(('not written (%s): %s'):format(outcome.status, outcome.path))
  end
end

---Whether the person accepted this review of a new file, which can have had no errors before.
---@param id string
---@return boolean
function M.is_creating(id)
  return decided[id] ~= nil and decided[id].review.operation == 'created'
end

---Ends every review, since the server that asked is gone.
function M.abandon()
  for _, proposal in ipairs(waiting) do
    problems.give_back(proposal.review.id)
    withdraw(proposal, proposal.ended or 'The server stopped. Nothing was written.')
  end
  for id, proposal in pairs(decided) do
    decided[id] = nil
    problems.give_back(id)
    if proposal:edits() then
      bring_back(proposal, 'The server stopped before it confirmed your decision. See `writegate log`.')
    end
  end
end

return M
