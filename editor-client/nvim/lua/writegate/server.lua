-- Runs `writegate lsp`, and routes its messages.

local Draft = require('writegate.draft')
local async = require('writegate.async')
local config = require('writegate.config')
local documents = require('writegate.documents')
local message = require('writegate.message')
local problems = require('writegate.problems')
local queue = require('writegate.queue')
local reload = require('writegate.reload')
local requests = require('writegate.requests')
local showing = require('writegate.showing')
local status = require('writegate.status')
local unread = require('writegate.unread')
local workspace = require('writegate.workspace')

local M = {
  PROTOCOL = 1,
  ---The client, once the server has answered.
  ---@type vim.lsp.Client?
  client = nil,
  ---Why there is no server, and what to do about it.
  ---@type string?
  fault = nil,
}

---A server that dies sooner than this after a restart would only die again.
local STABLE_MS = 10000

---@type integer?
local client_id
local last_restart = -math.huge

---@async
---@param written writegate.DidWriteParams
---@return writegate.ErrorsAroundWrite?
local function take_in(written)
  local path = vim.uri_to_fname(written.uri)
  local buf = documents.find(path)
  local renamed = not buf and written.from_uri and documents.find(vim.uri_to_fname(written.from_uri))
  buf = buf or renamed or nil
  if not buf then
    return not written.removed and problems.of_closed_file(written.id, path) or nil
  end
  local before = problems.known(buf)
  local is_updated = reload.update(buf, written.buffer, renamed and path or nil)
  local after = is_updated and before and not written.removed and problems.next_report(buf)
  return after and { before = before, after = after } or nil
end

---@type table<string, fun(params: any): any>
local ROUTES = {
  ['workspace/applyEdit'] = function(params)
    if not params.review then
      return { applied = false }
    end
    return async.await(function(answer)
      showing.add(Draft.new(params, answer))
    end)
  end,
  ['writegate/closeReview'] = function(params)
    showing.withdraw(params.id, params.message)
  end,
  ['writegate/didChangeReview'] = function(params)
    showing.set_notes(params.id, params.notes)
  end,
  ['writegate/didChangeStatus'] = function(params)
    status.set(params)
    showing.refresh()
  end,
  ['writegate/didChangeUnread'] = function()
    unread.refresh()
  end,
  ['writegate/didEndTurn'] = function(params)
    message.say((params.message:gsub('^writegate: ', '')))
  end,
  ['writegate/didWrite'] = function(params)
    local errors = take_in(params)
    return errors and { errors = errors } or vim.NIL
  end,
  ['writegate/didSettle'] = function(params)
    queue.settle(params)
  end,
  ['window/showMessage'] = function(params)
    M.last_message = params.message
    message.warn((params.message:gsub('^writegate: ', '')))
  end,
}

---@type table<string, lsp.Handler>
local handlers = {}
for method, route in pairs(ROUTES) do
  handlers[method] = function(_, params)
    return route(requests.without_nulls(params))
  end
end

---@param summary string
---@param advice string
local function fail(summary, advice)
  M.fault = summary .. ' ' .. advice
  message.warn(summary .. ' See :checkhealth writegate')
end

---@param client vim.lsp.Client
local function on_init(client)
  client_id = client.id
  local protocol = vim.tbl_get(client.server_capabilities, 'experimental', 'writegate', 'review')
  if protocol ~= M.PROTOCOL then
    local advice = 'The plugin speaks protocol %d, and server %s speaks %s. Update both, then run :Writegate restart.'
    local version = client.server_info and client.server_info.version or '?'
    client:stop()
    return fail('the server has another protocol.', advice:format(M.PROTOCOL, version, protocol or 'none'))
  end
  M.client, M.fault = client, nil
  requests.connect(client)
  workspace.update(client)
  documents.connect()
  Draft.send_unsent()
  requests.request('writegate/status', vim.empty_dict(), ROUTES['writegate/didChangeStatus'])
  unread.refresh()
end

local function disconnect()
  client_id, M.client = nil, nil
  requests.connect(nil)
  documents.disconnect()
  status.set({ pending = {}, grants = {} })
  showing.abandon()
  unread.refresh()
end

---@param code integer
---@param signal integer
---@param id integer
local function on_exit(code, signal, id)
  if id ~= client_id or vim.v.exiting ~= vim.NIL then
    return
  end
  disconnect()
  if code == 0 and signal == 0 then
    M.fault = M.fault or 'The server was stopped. Run :Writegate restart.'
  elseif async.now() - last_restart > STABLE_MS then
    last_restart = async.now()
    M.launch()
  else
    fail('the server keeps stopping.', ('Its log is %s. Run :Writegate restart.'):format(vim.lsp.log.get_filename()))
  end
end

---Starts the server if there is a workspace, and none is running.
function M.launch()
  local folders = workspace.folders()
  if client_id or #folders == 0 then
    return
  elseif vim.fn.executable(config.cmd[1]) == 0 then
    return fail('the server was not found.', ('Put %s on PATH, or set the cmd option.'):format(config.cmd[1]))
  end
  client_id = vim.lsp.start({
    name = 'writegate',
    cmd = config.cmd,
    workspace_folders = folders,
    capabilities = {
      general = { positionEncodings = { 'utf-8' } },
      experimental = { writegate = { review = M.PROTOCOL, mendsConflicts = true } },
    },
    handlers = handlers,
    on_init = on_init,
    on_exit = vim.schedule_wrap(on_exit),
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
end

function M.restart()
  local client = client_id and vim.lsp.get_client_by_id(client_id)
  if client then
    showing.save()
    client:stop()
  end
  disconnect()
  M.fault = nil
  M.launch()
end

local function follow_directory()
  if M.client then
    workspace.update(M.client)
    unread.refresh()
  elseif not M.fault then
    M.launch()
  end
end

function M.start()
  workspace.on_change(follow_directory)
  local group = vim.api.nvim_create_augroup('writegate.server', {})
  vim.api.nvim_create_autocmd({ 'ExitPre', 'VimSuspend', 'FocusLost' }, { group = group, callback = showing.save })
  vim.api.nvim_create_autocmd({ 'FocusGained', 'VimResume', 'TermEnter' }, {
    group = group,
    callback = function()
      requests.notify('writegate/didFocus')
    end,
  })
  vim.api.nvim_create_autocmd('TabEnter', { group = group, callback = vim.schedule_wrap(showing.refresh) })
  M.launch()
end

return M
