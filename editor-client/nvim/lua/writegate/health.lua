-- `:checkhealth writegate`.

local queue = require('writegate.queue')
local server = require('writegate.server')
local status = require('writegate.status')
local workspace = require('writegate.workspace')

local M = {}

function M.check()
  vim.health.start('writegate')
  local folders = server.client and server.client.workspace_folders or workspace.folders()
  if server.client then
    vim.health.ok(
      ('Server %s is running, with protocol %d.'):format(server.client.server_info.version, server.PROTOCOL)
    )
  elseif server.fault then
    vim.health.error(server.fault)
  elseif #folders > 0 then
    vim.health.error('The server has not started.', "Call require('writegate').setup(), or run :Writegate restart.")
  end
  if server.last_message then
    vim.health.warn('The server said: ' .. server.last_message)
  end
  for _, folder in ipairs(folders) do
    vim.health.ok('Workspace: ' .. folder.name)
  end
  if #folders == 0 then
    vim.health.warn('There is no workspace: the home folder and those above it never count.', ':cd to a project.')
  end
  vim.health.info(('Proposals waiting: %d'):format(queue.pending()))
  for _, grant in ipairs(status.grants()) do
    vim.health.info('Grant: ' .. grant.description)
  end
end

return M
