-- Copies on disk of the drafts that the person has edited, which outlive the review, the server and Neovim.
--
-- Each is `ID/NAME` in a private folder. While a Neovim has it under review, `ID.pid` names that process. One that
-- quits leaves that file empty.

local message = require('writegate.message')

local M = {}

local PRIVATE = '0700'

---@param ... string
---@return string
function M.folder(...)
  return vim.fs.joinpath(vim.fn.stdpath('state') --[[@as string]], 'writegate-drafts', ...)
end

---@param review writegate.Review
---@return string
function M.path(review)
  return M.folder(review.id, vim.fs.basename(review.path))
end

---@param review writegate.Review
---@param text string
---@param is_under_review boolean
function M.save(review, text, is_under_review)
  vim.fn.mkdir(M.folder(review.id), 'p', tonumber(PRIVATE, 8) --[[@as any]])
  local fresh, owner = M.folder(review.id .. '.new'), M.folder(review.id .. '.pid')
  vim.fn.writefile(vim.split(text, '\n', { plain = true }), fresh, 'bS')
  assert(vim.uv.fs_rename(fresh, M.path(review)))
  if vim.v.exiting ~= vim.NIL then
    vim.fn.writefile({}, owner, 'S')
  elseif is_under_review then
    vim.fn.writefile({ tostring(vim.fn.getpid()) }, owner, 'S')
  else
    vim.fn.delete(owner)
  end
end

---@param id string
function M.discard(id)
  vim.fn.delete(M.folder(id), 'rf')
  vim.fn.delete(M.folder(id .. '.pid'))
end

---Says, once, that a Neovim ended with a draft under review.
function M.announce_orphans()
  for name in vim.fs.dir(M.folder()) do
    local is_claim = vim.endswith(name, '.pid')
    local owner = is_claim and tonumber(vim.fn.readfile(M.folder(name))[1])
    if is_claim and not (owner and vim.uv.kill(owner, 0)) then
      vim.fn.delete(M.folder(name))
      message.warn('a proposal that you edited is kept: :Writegate drafts')
    end
  end
end

---Lets the person open a kept draft, newest first.
function M.pick()
  local paths = {}
  for name, kind in vim.fs.dir(M.folder(), { depth = 2 }) do
    if kind == 'file' and name:find('/') then
      paths[#paths + 1] = M.folder(name)
    end
  end
  if #paths == 0 then
    return message.say('no drafts are kept.')
  end
  table.sort(paths, function(a, b)
    return vim.fn.getftime(a) > vim.fn.getftime(b)
  end)
  local function describe(path)
    return os.date('%Y-%m-%d %H:%M  ', vim.fn.getftime(path)) .. vim.fn.strtrans(vim.fs.basename(path))
  end
  vim.ui.select(paths, { prompt = 'Kept drafts', format_item = describe }, function(path)
    if path then
      local buf = vim.fn.bufadd(path)
      vim.bo[buf].modeline = false
      vim.cmd('tab sbuffer ' .. buf)
    end
  end)
end

return M
