-- Runs `writegate lsp`, and routes its messages.

local Proposal = require('writegate.proposal')
local async = require('writegate.async')
local config = require('writegate.config')
local documents = require('writegate.documents')
local drafts = require('writegate.drafts')
local message = require('writegate.message')
local problems = require('writegate.problems')
local queue = require('writegate.queue')
local reload = require('writegate.reload')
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
---@param params { id: string, uri: string, removed: boolean, buffer?: { before: string, after: string } }
---@return table|vim.NIL
local function did_write(params)
  local path = vim.uri_to_fname(params.uri)
  local buf = documents.find(path)
  local known
  if buf then
    known = problems.before(buf)
    known = reload.update(assert(M.client), buf, params.buffer) and known or nil
  elseif queue.is_creating(params.id) then
    buf, known = problems.borrow(params.id, path), {}
  end
  return buf and known and not params.removed and { problems = problems.since(buf, known) } or vim.NIL
end

---@type table<string, lsp.Handler>
local handlers = {
  ['workspace/applyEdit'] = function(_, params)
    if not params.review then
      return { applied = false }
    end
    return async.await(function(answer)
      queue.add(Proposal.new(params, answer))
    end)
  end,
  ['writegate/closeReview'] = function(_, params)
    queue.withdraw(params.id)
  end,
  ['writegate/didWrite'] = function(_, params)
    return did_write(params)
  end,
  ['writegate/didSettle'] = function(_, params)
    queue.settle(params)
  end,
  ['window/showMessage'] = function(_, params)
    M.last_message = params.message
    message.warn((params.message:gsub('^writegate: ', '')))
  end,
}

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
  workspace.update(client)
  documents.connect(client)
end

local function disconnect()
  client_id, M.client = nil, nil
  documents.connect(nil)
  queue.abandon()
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
      experimental = { writegate = { review = M.PROTOCOL } },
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
    client:stop()
  end
  disconnect()
  M.fault = nil
  M.launch()
end

local function follow_directory()
  if M.client then
    workspace.update(M.client)
  elseif not M.fault then
    M.launch()
  end
end

function M.start()
  workspace.on_change(follow_directory)
  drafts.announce_orphans()
  M.launch()
end

return M
