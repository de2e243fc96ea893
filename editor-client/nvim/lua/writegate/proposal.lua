-- One proposal, and the draft of it that the person may edit.

local documents = require('writegate.documents')
local drafts = require('writegate.drafts')
local message = require('writegate.message')
local text = require('writegate.text')

---@class writegate.Note
---@field message string
---@field line? integer

---The `review` field of `workspace/applyEdit`.
---@class writegate.Review
---@field id string
---@field path string
---@field uri string
---@field base string
---@field operation 'created'|'modified'|'appended'|'removed'
---@field added integer
---@field removed integer
---@field first_line integer
---@field warnings writegate.Note[]
---@field cleanup_notes writegate.Note[]
---@field form_change? string

---@class writegate.Proposal
---@field review writegate.Review
---@field title string
---@field proposed string
---@field answer fun(result: table) Answers the server's request.
---@field comment? string
---@field ended? string Why it can no longer be accepted.
---@field private draft? integer
---@field private edited? string The draft's text, if it differs from `proposed`.
local Proposal = {}
Proposal.__index = Proposal

local notes = vim.api.nvim_create_namespace('writegate')
vim.diagnostic.config({ virtual_text = true, virtual_lines = false, underline = false }, notes)

---@param params { label: string, edit: lsp.WorkspaceEdit, review: writegate.Review }
---@param answer fun(result: table)
---@return writegate.Proposal
function Proposal.new(params, answer)
  local changes = assert(params.edit.documentChanges)
  local proposed = text.apply(params.review.base, changes[#changes].edits or {})
  return setmetatable({ review = params.review, title = params.label, proposed = proposed, answer = answer }, Proposal)
end

---Puts text in a buffer as if it had been read: not undoable, and not a change.
---@param buf integer
---@param content string
local function fill(buf, content)
  local undolevels = vim.bo[buf].undolevels
  vim.bo[buf].undolevels = -1
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, text.lines(content))
  vim.bo[buf].undolevels = undolevels
  vim.bo[buf].modified = false
end

---A buffer for one side of the diff. Its name is no file's, and its type comes from the name alone.
---@param side string
---@param content string
---@return integer
function Proposal:side(side, content)
  local buf, path = vim.api.nvim_create_buf(false, true), vim.uri_to_fname(self.review.uri)
  vim.bo[buf].modeline = false
  vim.bo[buf].undofile = false
  vim.api.nvim_buf_set_name(buf, ('writegate://%s/%s/%s'):format(self.review.id, side, vim.fs.basename(path)))
  fill(buf, content)
  local open = documents.find(path)
  vim.bo[buf].filetype = open and vim.bo[open].filetype or vim.filetype.match({ filename = path }) or ''
  for _, option in ipairs(open and { 'expandtab', 'shiftwidth', 'softtabstop', 'tabstop' } or {}) do
    vim.bo[buf][option] = vim.bo[open][option]
  end
  return buf
end

---@private
---@param buf integer
function Proposal:mark_notes(buf)
  local marks = {}
  for severity, list in pairs({ WARN = self.review.warnings, INFO = self.review.cleanup_notes }) do
    for _, note in ipairs(list) do
      if note.line then
        local line = math.min(note.line, vim.api.nvim_buf_line_count(buf)) - 1
        marks[#marks + 1] = { lnum = line, col = 0, message = note.message, severity = severity }
      end
    end
  end
  vim.diagnostic.set(notes, buf, marks)
end

---@private
---@param buf integer
function Proposal:on_write(buf)
  self:keep()
  -- While the buffer counts as changed, `:wq` stays, rather than closing the review and so rejecting it.
  vim.bo[buf].modified = not self.ended
  vim.schedule(function()
    if self.draft == buf and not self.ended then
      vim.bo[buf].modified = self.edited ~= nil
      message.warn('saving does not accept. Use :Writegate accept')
    end
  end)
end

---The draft's buffer, which is made when it is first shown.
---@return integer
function Proposal:buffer()
  if self.draft and vim.api.nvim_buf_is_loaded(self.draft) then
    return self.draft
  end
  self:release()
  local buf = self:side('proposed', self.edited or self.proposed)
  self.draft = buf
  -- With its own write command, a buffer gets no `BufWritePre`, and so no formatter.
  vim.bo[buf].buftype = 'acwrite'
  self:mark_notes(buf)
  ---@param events string|string[]
  ---@param action fun()
  local function on(events, action)
    vim.api.nvim_create_autocmd(events, { buffer = buf, callback = action })
  end
  on('BufWriteCmd', function()
    self:on_write(buf)
  end)
  on('BufReadCmd', function()
    fill(buf, self.proposed)
    vim.bo[buf].filetype = vim.bo[buf].filetype
  end)
  on({ 'TextChanged', 'InsertLeave', 'CursorHoldI', 'BufUnload' }, function()
    if self.draft == buf then
      self:keep()
    end
  end)
  return buf
end

---@return string? text The draft, if the person has changed it.
function Proposal:edits()
  if self.draft and vim.api.nvim_buf_is_loaded(self.draft) then
    local lines = vim.api.nvim_buf_get_lines(self.draft, 0, -1, true)
    if vim.deep_equal(lines, text.lines(self.proposed)) then
      self.edited = nil
    elseif vim.deep_equal(lines, text.lines(self.review.base)) then
      self.edited = self.review.base
    else
      self.edited = text.of_buffer(self.draft, not text.lacks_final_newline(self.proposed))
    end
  end
  return self.edited
end

---Brings the draft's copy on disk up to date.
function Proposal:keep()
  local edits = self:edits()
  if not edits then
    return drafts.discard(self.review.id)
  end
  local saved, failure = pcall(drafts.save, self.review, edits, not self.ended)
  if not saved then
    message.warn(('could not keep the draft: %s'):format(failure))
  end
end

---Frees the draft's buffer, and remembers its text.
function Proposal:release()
  self:edits()
  local buf = self.draft
  self.draft = nil
  if buf and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, { force = true })
  end
end

---"kilo wants to modify src/a.rs  +3 -1"
---@return string
function Proposal:summary()
  return ('%s  +%d -%d'):format(vim.fn.strtrans(self.title), self.review.added, self.review.removed)
end

return Proposal
