-- Tells the server what each open file's buffer holds.
--
-- The client is attached to no buffer. Attaching would run the person's `LspAttach` mappings and formatters in
-- every file, and Neovim's own sync sends an empty file as one line and assumes a final newline in its changes.

local encoding = require('writegate.encoding')
local text = require('writegate.text')

local M = {}

---Each sync copies the buffer, so it waits for a gap in typing. A decision does not wait for it.
local DELAY_MS = 300
---Beyond this, a file is a log or a dump, and copying it at each change would slow typing.
local MOST_BYTES = 16 * 1024 * 1024

---@type vim.lsp.Client?
local client
---What the server was last told, by buffer.
---@type table<integer, { uri: string, version: integer }>
local sent = {}
---@type table<integer, true>
local stale = {}
---@type table<integer, true>
local watched = {}
local timer = assert(vim.uv.new_timer())

---@param buf integer
---@return boolean
local function is_file(buf)
  local name = vim.api.nvim_buf_is_loaded(buf) and vim.api.nvim_buf_get_name(buf) or ''
  return name ~= '' and vim.bo[buf].buftype == '' and not name:find('^%a[%w+.-]+://')
end

---@param buf integer
---@return boolean
local function is_synced(buf)
  return is_file(buf)
    and not vim.bo[buf].binary
    and vim.api.nvim_buf_get_offset(buf, vim.api.nvim_buf_line_count(buf)) <= MOST_BYTES
end

---The buffer's text, with a final newline if its file has one.
---@param buf integer
---@return string
function M.text(buf)
  return text.of_buffer(buf, vim.bo[buf].endofline or vim.b[buf].writegate_newline_added == true)
end

---The loaded buffer of a real path, under whatever name it was opened.
---@param path string
---@return integer?
function M.find(path)
  path = vim.fs.normalize(path, { expand_env = false })
  return vim.iter(vim.api.nvim_list_bufs()):filter(is_file):find(function(buf)
    return vim.fs.normalize(vim.fn.resolve(vim.api.nvim_buf_get_name(buf)), { expand_env = false }) == path
  end)
end

---@param buf integer
local function mark_stale(buf)
  stale[buf] = true
  timer:start(DELAY_MS, 0, vim.schedule_wrap(M.flush))
end

---@param buf integer
local function watch(buf)
  local function changed()
    mark_stale(buf)
  end
  local function detached()
    watched[buf] = nil
    mark_stale(buf)
  end
  watched[buf] = watched[buf]
    or vim.api.nvim_buf_attach(buf, false, { on_lines = changed, on_reload = changed, on_detach = detached })
    or nil
end

---Sends the buffer's state now.
---@param buf integer
function M.send(buf)
  stale[buf] = nil
  if not client then
    return
  end
  local uri = is_synced(buf) and vim.uri_from_bufnr(buf) or nil
  if sent[buf] and sent[buf].uri ~= uri then
    client:notify('textDocument/didClose', { textDocument = { uri = sent[buf].uri } })
    sent[buf] = nil
  end
  if not uri then
    return
  end
  watch(buf)
  local document = { uri = uri, version = sent[buf] and sent[buf].version + 1 or 1 }
  if sent[buf] then
    client:notify('textDocument/didChange', { textDocument = document, contentChanges = { { text = M.text(buf) } } })
  else
    local opened = vim.tbl_extend('error', document, { languageId = vim.bo[buf].filetype, text = M.text(buf) })
    client:notify('textDocument/didOpen', { textDocument = opened })
  end
  sent[buf] = document
  local state = { modified = vim.bo[buf].modified, encoding = encoding.label(buf) }
  ---@diagnostic disable-next-line: param-type-mismatch
  client:notify('writegate/bufferState', vim.tbl_extend('error', document, state))
end

---Sends every change that is still waiting.
function M.flush()
  vim.tbl_map(M.send, vim.tbl_keys(stale))
end

---Follows buffers from now on. It must see each file being read, so it starts before the server does.
function M.follow()
  local group = vim.api.nvim_create_augroup('writegate.documents', {})
  ---@param events string|string[]
  ---@param action fun(buf: integer)
  local function on(events, action)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      callback = function(event)
        action(event.buf)
      end,
    })
  end
  on({ 'BufReadPost', 'BufNewFile' }, function(buf)
    encoding.note_read(buf)
    vim.b[buf].writegate_newline_added = nil
    -- Now, so that the server sees the saved text before any key changes it. Again later, since 'modified' and
    -- the options are only final once the read is over.
    M.send(buf)
    mark_stale(buf)
  end)
  on('BufWritePost', function(buf)
    if not vim.bo[buf].modified then
      -- 'fixendofline' adds a newline to the file and leaves 'endofline' off.
      vim.b[buf].writegate_newline_added = vim.bo[buf].fixendofline
      M.send(buf)
    end
  end)
  on({ 'BufFilePost', 'BufModifiedSet' }, mark_stale)
end

---@param new_client vim.lsp.Client?
function M.connect(new_client)
  client, sent = new_client, {}
  vim.tbl_map(M.send, vim.api.nvim_list_bufs())
end

return M
