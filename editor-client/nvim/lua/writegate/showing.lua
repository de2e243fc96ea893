-- Shows one proposal of the queue at a time: when to offer it, when it can be decided, and when to close it.

local View = require('writegate.view')
local attention = require('writegate.attention')
local config = require('writegate.config')
local corner = require('writegate.corner')
local documents = require('writegate.documents')
local header = require('writegate.header')
local message = require('writegate.message')
local queue = require('writegate.queue')
local requests = require('writegate.requests')
local status = require('writegate.status')
local unread_list = require('writegate.unread.list')

local M = {}

---A key that comes this soon after a review appeared was pressed before the person saw it.
local REACTION_MS = 700
---A review that has ended closes after this long with no key, since the rest of an edit would go to another buffer.
local LEAVING_PAUSE_MS = 5000

---@type writegate.View?
local view
---The review that the person has asked the server for.
---@type string?
local asked_for
---Runs while the review on show is too new to have been seen.
local unseen = assert(vim.uv.new_timer())
---Runs just after a decision, when the same key may come again.
local repeating = assert(vim.uv.new_timer())

---@return boolean
local function opens_unasked()
  return config.auto_open or attention.is_waiting_for_more()
end

---@return string[]
local function corner_lines()
  if not config.corner or (view and view:is_current()) then
    return {}
  end
  local lines = {}
  if config.auto_open and not view and #queue.here() > 0 then
    lines[1] = 'writegate: a review opens when you pause in Normal mode'
  elseif queue.pending() > 0 then
    lines[1] = ('writegate: %d waiting (:Writegate)'):format(queue.pending())
  end
  lines[#lines + 1] = unread_list.note()
  return vim.list_extend(lines, status.grant_lines())
end

function M.refresh()
  if view then
    view:update(header.rows(view.proposal, queue.pending() - 1, not unseen:is_active() and not repeating:is_active()))
  end
  corner.set('status', corner_lines())
  vim.cmd.redrawstatus({ bang = true })
end

---@param timer uv.uv_timer_t
local function start(timer)
  vim.uv.update_time()
  timer:start(REACTION_MS, 0, function()
    attention.before_next_key(nil)
    vim.schedule(M.refresh)
  end)
end

local function close_view()
  local closing = view
  view = nil
  unseen:stop()
  attention.before_next_key(nil)
  if closing then
    closing.proposal:save()
    closing:close()
    if not closing.proposal:is_open() then
      queue.remove(closing.proposal)
    end
  end
end

---@return table<string, { action: fun(), description: string }>
local function keys()
  local mappings = {}
  for name, key in pairs(config.keys) do
    local command = name:gsub('_', '-')
    local function action()
      vim.cmd.Writegate(command)
    end
    if key then
      mappings[key] = { action = action, description = 'writegate: ' .. command }
    end
  end
  return mappings
end

---@param proposal writegate.Proposal
---@param guard? uv.uv_timer_t To start, if the person did not ask for this proposal.
local function show(proposal, guard)
  attention.cancel()
  local is_shown = view ~= nil and view.proposal == proposal and view:enter()
  if not is_shown then
    close_view()
    local opened
    local function on_close()
      if view == opened then
        M.decide('later')
      end
    end
    opened = View.open(proposal, { keys = keys(), on_close = on_close, on_change = M.refresh })
    view = opened
  end
  if guard then
    start(guard)
  end
  M.refresh()
  if not is_shown then
    assert(view):reveal_first_change()
  end
end

---Shows the first proposal once the person pauses. A key that comes at once still goes where they were.
local function offer()
  local proposal = queue.here()[1]
  if view and view.proposal.ended then
    return M.refresh()
  elseif view or not proposal or not opens_unasked() then
    attention.cancel()
    return M.refresh()
  end
  attention.when_idle(function()
    if not opens_unasked() then
      return M.refresh()
    end
    show(proposal, unseen)
    attention.before_next_key(function()
      close_view()
      offer()
    end)
  end)
  M.refresh()
end

---Closes the ended review on show once the person has stopped working in it.
local function leave_when_idle()
  local function leave()
    close_view()
    offer()
  end
  if assert(view):is_current() or vim.fn.getcmdwintype() ~= '' then
    attention.when_idle(leave, LEAVING_PAUSE_MS)
  else
    leave()
  end
end

---Goes to a proposal that is here, or has the server send one that waits elsewhere.
---@param id string
function M.go_to(id)
  local proposal = queue.find(id)
  if proposal and proposal:is_open() then
    return show(proposal)
  end
  asked_for = id
  attention.before_next_key(function()
    asked_for = nil
  end)
  requests.request('writegate/openReview', { id = id })
end

---@param draft writegate.Draft
function M.add(draft)
  local proposal = queue.add(draft)
  if not proposal:is_open() then
    return
  end
  if view and view.proposal.is_interrupted and view.proposal:resume(proposal) then
    queue.remove(proposal)
    queue.put_first(view.proposal)
    return offer()
  end
  if asked_for == proposal.id then
    asked_for = nil
    return show(proposal, repeating)
  end
  if not opens_unasked() then
    message.say(':Writegate shows it: ' .. proposal:title())
  end
  if view and view.proposal.ended then
    leave_when_idle()
  end
  offer()
end

---Goes to the review on show, or the first that waits.
---@param guard? uv.uv_timer_t
local function open(guard)
  local proposal = view and view.proposal:is_open() and view.proposal or queue.here()[1]
  if proposal then
    show(proposal, guard)
  elseif queue.elsewhere()[1] then
    M.go_to(queue.elsewhere()[1].id)
  else
    message.say('no proposal is waiting.')
  end
end

function M.open()
  open()
end

---The view that the person is looking at. If there is none, this shows one, or says why not.
---@return writegate.View?
function M.in_sight()
  if not (view and view:is_in_sight()) then
    open(repeating)
    return nil
  end
  view:follow_list()
  return view
end

---As `in_sight`, but only a review that is open, and that the person has had time to see.
---@return writegate.View?
function M.decidable()
  local seen = M.in_sight()
  if seen and not seen.proposal:is_open() then
    message.warn('this review has ended, so it can no longer be accepted or rejected.')
  elseif seen and repeating:is_active() then
    start(repeating)
    message.warn('this is another proposal. Look at it, then decide.')
    M.refresh()
  else
    return seen
  end
end

---Answers the proposal on show. After a decision, the next one follows.
---@param decision 'accepted'|'rejected'|'later'
---@param rest? { allow?: 'task'|'conversation'|{ glob: string }, reject?: 'task' }
function M.decide(decision, rest)
  local proposal = assert(view).proposal
  if decision == 'later' and proposal:is_open() then
    message.say('left for later, with any edits and comments. :Writegate opens it.')
  end
  documents.flush()
  proposal:decide(decision, rest)
  close_view()
  if decision ~= 'later' then
    attention.note_decision()
  end
  -- What is decided of the rest may take the next one away.
  if decision ~= 'later' and not rest and queue.here()[1] then
    show(queue.here()[1], repeating)
  else
    offer()
  end
end

---Sends the server any edits that it does not have yet.
function M.save()
  if view then
    view.proposal:save()
  end
end

---Ends the showing of a file, and of the rest of its set.
---@param file_id string
---@param why string
function M.withdraw(file_id, why)
  local proposal = queue.find_file(file_id)
  if not proposal then
    return
  end
  proposal.ended = why
  proposal:answer(function()
    return { applied = false }
  end)
  if view and view.proposal == proposal then
    queue.unlist(proposal)
    leave_when_idle()
  else
    queue.remove(proposal)
  end
  message.say(why)
  offer()
end

---@param file_id string
---@param notes string[]
function M.set_notes(file_id, notes)
  local proposal, draft = queue.find_file(file_id)
  if proposal and draft then
    draft.review.notes = notes
    if view and view.proposal:current() == draft then
      M.refresh()
    end
  end
end

---Ends every showing, since the server that asked is gone. The next server sends them again.
function M.abandon()
  for _, proposal in ipairs(queue.all()) do
    proposal:disconnect()
    if view and view.proposal == proposal then
      proposal.ended = 'The server stopped. This review goes on once it is back.'
      queue.unlist(proposal)
    else
      queue.remove(proposal)
    end
  end
  offer()
end

return M
