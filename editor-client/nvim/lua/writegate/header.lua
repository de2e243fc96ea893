-- The lines above the diff: who wants what, how to decide, and what to look out for.

local config = require('writegate.config')
local status = require('writegate.status')
local text = require('writegate.text')

local M = {}

---@param proposal writegate.Proposal
---@return string
local function key_help(proposal)
  local names = { 'accept', 'reject', 'comment', 'list', 'menu' }
  if proposal.count > 1 then
    names = { 'accept', 'reject', 'next_file', 'leave_out', 'comment', 'menu' }
  end
  local parts = {}
  for index, name in ipairs(names) do
    local key = config.keys[name]
    if key then
      parts[index] = vim.fn.keytrans(vim.keycode(key)) .. ' ' .. name:gsub('_', ' ')
    else
      parts[index] = ':Writegate ' .. name:gsub('_', '-')
    end
  end
  return table.concat(parts, '   ') .. '   ]c next change   do drop change   :q later'
end

---@param proposal writegate.Proposal
---@param others integer
---@return string
local function title(proposal, others)
  local parts, totals = { proposal:title() }, proposal:totals()
  if totals.left_out > 0 then
    parts[#parts + 1] = ('(%d left out)'):format(totals.left_out)
  end
  if totals.warned > 0 and proposal.count > 1 then
    parts[#parts + 1] = ('(%d with warnings, marked !)'):format(totals.warned)
  end
  if others > 0 then
    parts[#parts + 1] = ('(%d more waiting)'):format(others)
  end
  return table.concat(parts, '  ')
end

---@param draft writegate.Draft
---@return writegate.Row[]
local function file_rows(draft)
  local rows, review, work = {}, draft.review, draft:work()
  for _, warning in ipairs(review.warnings) do
    local place = warning.line and ', line ' .. warning.line or ''
    rows[#rows + 1] = { ('Warning%s: %s'):format(place, warning.message), 'DiagnosticWarn' }
  end
  for _, note in ipairs(review.notes) do
    rows[#rows + 1] = { note, 'DiagnosticInfo' }
  end
  if review.as_sent and work.text == review.as_sent then
    rows[#rows + 1] = { 'This is the text as sent, with no clean-up.', 'DiagnosticInfo' }
  elseif work.text then
    rows[#rows + 1] = { "With your edits. :edit! restores the agent's text.", 'DiagnosticInfo' }
  elseif review.as_sent then
    rows[#rows + 1] = { ':Writegate as-sent takes the text as it was sent.', 'DiagnosticInfo' }
  end
  -- Neovim's diff does not show this.
  local shown = work.text or draft.proposed
  local had_none, has_none = text.lacks_final_newline(review.base), text.lacks_final_newline(shown)
  if had_none ~= has_none and review.base ~= '' and shown ~= '' then
    rows[#rows + 1] = { ('Also %s the final newline.'):format(has_none and 'removes' or 'adds'), 'DiagnosticInfo' }
  end
  if work.comment then
    rows[#rows + 1] = { 'Your comment: ' .. work.comment, 'WritegateComment' }
  end
  for _, comment in ipairs(work.line_comments or {}) do
    rows[#rows + 1] = { ('Your comment, line %d: %s'):format(comment.line, comment.text), 'WritegateComment' }
  end
  return rows
end

---@param proposal writegate.Proposal
---@param others integer How many more proposals wait.
---@param takes_keys boolean
---@return writegate.Row[]
function M.rows(proposal, others, takes_keys)
  if proposal.ended then
    return { { proposal:title(), 'Title' }, { proposal.ended, 'DiagnosticError' }, { ':q closes this.', 'Special' } }
  end
  local draft = proposal:current()
  local rows = { { title(proposal, others), 'Title' } }
  if draft.review.summary then
    rows[#rows + 1] = { draft.review.summary, 'Normal' }
  end
  rows[#rows + 1] = { takes_keys and key_help(proposal) or '', 'Special' }
  for _, line in ipairs(status.grant_lines()) do
    rows[#rows + 1] = { line, 'DiagnosticHint' }
  end
  if proposal.count > 1 then
    local name = draft.review.from and ('%s → %s'):format(draft.review.from, draft.review.path) or draft.review.path
    rows[#rows + 1] = { ('File %d of %d: %s'):format(proposal.index, proposal.count, name), 'Directory' }
  end
  return vim.list_extend(rows, file_rows(draft))
end

return M
