-- The errors that a write brings into a file, as the person's own language servers and linters report them.

local async = require('writegate.async')
local documents = require('writegate.documents')

local M = {}

local LONGEST_WAIT_MS = 2000
---A server often reports in several rounds.
local QUIET_MS = 300

---Buffers that were loaded only to be checked, by review.
---@type table<string, integer>
local borrowed = {}

---@param buf integer
---@return vim.Diagnostic[]
local function errors(buf)
  return vim.diagnostic.get(buf, { severity = vim.diagnostic.severity.ERROR })
end

---Whether a language server that is already running would take the file.
---@param path string
---@return boolean
local function is_served(path)
  local filetype = vim.filetype.match({ filename = path })
  return vim.iter(vim.lsp.get_clients()):any(function(client)
    return vim.list_contains(client.config.filetypes or {}, filetype)
      and (not client.root_dir or vim.fs.relpath(client.root_dir, path) ~= nil)
  end)
end

---Loads a file that is not open, out of sight, so that its errors become known.
---@param id string
---@param path string
---@return integer? buf
function M.borrow(id, path)
  if documents.find(path) or not vim.uv.fs_stat(path) or not is_served(path) then
    return nil
  end
  local buf = vim.fn.bufadd(path)
  local modeline = vim.bo[buf].modeline
  vim.bo[buf].modeline = false
  vim.fn.bufload(buf)
  vim.bo[buf].modeline = modeline
  borrowed[id] = buf
  return buf
end

---Unloads the review's borrowed buffer, unless the person has come to use it.
---@param id string
function M.give_back(id)
  local buf = borrowed[id]
  borrowed[id] = nil
  local info = buf and vim.fn.getbufinfo(buf)[1]
  if info and info.listed == 0 and info.changed == 0 and #info.windows == 0 then
    vim.api.nvim_buf_delete(buf, {})
  end
end

---The buffer's errors before a write, counted by message, since lines move.
---@param buf integer
---@return table<string, integer>? counts Nothing if no one reports on this buffer.
function M.before(buf)
  if #vim.lsp.get_clients({ bufnr = buf }) == 0 and #vim.diagnostic.get(buf) == 0 then
    return nil
  end
  local counts = {}
  for _, found in ipairs(errors(buf)) do
    counts[found.message] = (counts[found.message] or 0) + 1
  end
  return counts
end

---@async
---@param buf integer
local function wait_for_reports(buf)
  local limit = async.now() + LONGEST_WAIT_MS
  local deadline = limit
  local listener = vim.api.nvim_create_autocmd('DiagnosticChanged', {
    callback = function(event)
      if event.buf == buf then
        deadline = math.min(limit, async.now() + QUIET_MS)
      end
    end,
  })
  while async.now() < deadline do
    async.sleep(25)
  end
  vim.api.nvim_del_autocmd(listener)
end

---@async
---@param buf integer
---@param known table<string, integer>
---@return { line: integer, message: string }[]
function M.since(buf, known)
  wait_for_reports(buf)
  local new = {}
  for _, found in ipairs(vim.api.nvim_buf_is_loaded(buf) and errors(buf) or {}) do
    known[found.message] = (known[found.message] or 0) - 1
    if known[found.message] < 0 then
      new[#new + 1] = { line = found.lnum + 1, message = found.message }
    end
  end
  return new
end

return M
