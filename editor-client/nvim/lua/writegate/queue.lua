-- The proposals that wait for the person, and the news of how each one ended.

local Proposal = require('writegate.proposal')
local message = require('writegate.message')
local status = require('writegate.status')

local M = {}

local QUIET_STATUSES = { 'written', 'partial', 'unchanged', 'rejected' }

---Oldest first. A set is here from its first file on. One that has ended is not, even while it is still on show.
---@type writegate.Proposal[]
local waiting = {}
---The set whose outcome was told last. Each of its files repeats it.
---@type string?
local last_settled_set

---The proposals that can be decided here.
---@return writegate.Proposal[]
function M.here()
  local open = {}
  for _, proposal in ipairs(waiting) do
    if proposal:is_open() then
      open[#open + 1] = proposal
    end
  end
  return open
end

---@param id string
---@return writegate.Proposal?
function M.find(id)
  for _, proposal in ipairs(waiting) do
    if proposal.id == id then
      return proposal
    end
  end
end

---The reviews that were left for later, or that another reviewer holds.
---@return writegate.PendingReview[]
function M.elsewhere()
  local others = {}
  for _, pending in ipairs(status.pending()) do
    local proposal = M.find(pending.id)
    if not pending.is_shown_here and not (proposal and proposal:is_open()) then
      others[#others + 1] = pending
    end
  end
  return others
end

---@return integer
function M.pending()
  return #M.here() + #M.elsewhere()
end

---@param file_id string
---@return writegate.Proposal?
---@return writegate.Draft?
function M.find_file(file_id)
  for _, proposal in ipairs(waiting) do
    local draft = proposal:find(file_id)
    if draft then
      return proposal, draft
    end
  end
end

---A copy of the list.
---@return writegate.Proposal[]
function M.all()
  return vim.list_slice(waiting)
end

---Adds a file to its proposal, which is new unless the file is part of a set that is here.
---@param draft writegate.Draft
---@return writegate.Proposal
function M.add(draft)
  local proposal = M.find(Proposal.id_of(draft.review))
  if not proposal then
    proposal = Proposal.new(draft.review)
    waiting[#waiting + 1] = proposal
  end
  proposal:add(draft)
  if proposal:is_open() then
    last_settled_set = nil
  end
  return proposal
end

---@param proposal writegate.Proposal
function M.put_first(proposal)
  table.insert(waiting, 1, proposal)
end

---@param proposal writegate.Proposal
function M.unlist(proposal)
  for index, other in ipairs(waiting) do
    if other == proposal then
      table.remove(waiting, index)
      return
    end
  end
end

---@param proposal writegate.Proposal
function M.remove(proposal)
  M.unlist(proposal)
  proposal:release()
end

---@param settled { id: string, status: string, message: string, set?: { id: string, message: string } }
function M.settle(settled)
  if settled.set and settled.set.id == last_settled_set then
    return
  end
  last_settled_set = settled.set and settled.set.id
  local tell = vim.list_contains(QUIET_STATUSES, settled.status) and message.say or message.warn
  tell(settled.set and settled.set.message or settled.message)
end

return M
