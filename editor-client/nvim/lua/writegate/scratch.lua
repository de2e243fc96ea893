-- Buffers that show an agent's text, and belong to no file.

local M = {}

local highlights = vim.api.nvim_create_namespace('writegate.rows')

---@alias writegate.Row [string, string] Text and its highlight group.

---@param name string With no slash, since the tab line cuts what stands before one down to a letter.
---@return integer
function M.create(name)
  local buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].modeline = false
  vim.bo[buf].undofile = false
  local unique, count = name, 1
  while vim.fn.bufexists(unique) == 1 do
    count = count + 1
    unique = ('%s (%d)'):format(name, count)
  end
  vim.api.nvim_buf_set_name(buf, unique)
  return buf
end

---Puts lines in a buffer as if they had been read: not undoable, and not a change.
---@param buf integer
---@param lines string[]
function M.fill(buf, lines)
  local undolevels, is_modifiable = vim.bo[buf].undolevels, vim.bo[buf].modifiable
  vim.bo[buf].undolevels, vim.bo[buf].modifiable = -1, true
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].undolevels, vim.bo[buf].modifiable = undolevels, is_modifiable
  vim.bo[buf].modified = false
end

---Shows one row on each line, with control characters made visible.
---@param buf integer
---@param rows writegate.Row[]
function M.set_rows(buf, rows)
  local lines = {}
  for index, row in ipairs(rows) do
    lines[index] = vim.fn.strtrans(row[1])
  end
  vim.bo[buf].modifiable = false
  M.fill(buf, lines)
  vim.api.nvim_buf_clear_namespace(buf, highlights, 0, -1)
  for index, row in ipairs(rows) do
    vim.api.nvim_buf_set_extmark(buf, highlights, index - 1, 0, { end_col = #lines[index], hl_group = row[2] })
  end
end

---A file's type, from its name alone. For some names, such as `a.ts`, Neovim 0.11 gives none without a buffer.
---@param path string
---@return string?
function M.filetype_of(path)
  local empty = vim.api.nvim_create_buf(false, true)
  local filetype = vim.filetype.match({ filename = path, buf = empty })
  M.delete(empty)
  return filetype
end

---@param buf integer?
function M.delete(buf)
  if buf and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, { force = true })
  end
end

return M
