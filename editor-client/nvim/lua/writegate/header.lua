-- The lines above the diff: who wants what, how to decide, and what to look out for.

local config = require('writegate.config')
local drafts = require('writegate.drafts')
local text = require('writegate.text')

local M = {}

---@alias writegate.Row [string, string] Text and its highlight group.

---@return string
local function key_help()
  local parts = {}
  for _, action in ipairs({ 'accept', 'reject', 'comment', 'list' }) do
    local key = config.keys[action]
    parts[#parts + 1] = (key and vim.fn.keytrans(vim.keycode(key)) or ':Writegate') .. ' ' .. action
  end
  return table.concat(parts, '   ') .. '   ]c next change   do drop change'
end

---@param label string
---@param note writegate.Note
---@return string
local function describe(label, note)
  return ('%s%s: %s'):format(label, note.line and ', line ' .. note.line or '', note.message)
end

---@param proposal writegate.Proposal
---@return writegate.Row[]
local function ended_rows(proposal)
  local rows = { { proposal:summary(), 'Title' }, { proposal.ended, 'DiagnosticError' } }
  if proposal:edits() then
    local path = vim.fn.fnamemodify(drafts.path(proposal.review), ':~')
    rows[#rows + 1] = { ('Your edits are kept in %s (:Writegate drafts).'):format(path), 'Normal' }
  end
  rows[#rows + 1] = { ':q closes this.', 'Special' }
  return rows
end

---@param proposal writegate.Proposal
---@param others integer How many more proposals wait.
---@param takes_keys boolean
---@return writegate.Row[]
function M.rows(proposal, others, takes_keys)
  if proposal.ended then
    return ended_rows(proposal)
  end
  local review = proposal.review
  local rows = {
    { proposal:summary() .. (others > 0 and ('  (%d more waiting)'):format(others) or ''), 'Title' },
    { takes_keys and key_help() or '', 'Special' },
  }
  for _, warning in ipairs(review.warnings) do
    rows[#rows + 1] = { describe('Warning', warning), 'DiagnosticWarn' }
  end
  if review.form_change then
    rows[#rows + 1] = { 'Also changes: ' .. review.form_change, 'DiagnosticWarn' }
  end
  local had_none, has_none = text.lacks_final_newline(review.base), text.lacks_final_newline(proposal.proposed)
  if had_none ~= has_none and review.base ~= '' and proposal.proposed ~= '' then
    rows[#rows + 1] = { ('Also %s the final newline.'):format(has_none and 'removes' or 'adds'), 'DiagnosticInfo' }
  end
  for _, cleanup in ipairs(review.cleanup_notes) do
    rows[#rows + 1] = { describe('Cleaned up', cleanup), 'DiagnosticInfo' }
  end
  if proposal.comment then
    rows[#rows + 1] = { 'Your comment: ' .. proposal.comment, 'Normal' }
  end
  return rows
end

return M
