-- Notes in the bottom right corner. They never take the focus, and "-- INSERT --" can't hide them.

local M = {}

local MAX_WIDTH = 80
local SLOTS = { 'message', 'status' }

---@type table<string, string[]>
local notes = {}
---@type integer?
local buf

local function draw()
  -- No window can open or close while the command-line window is up.
  if vim.fn.getcmdwintype() ~= '' or vim.v.exiting ~= vim.NIL then
    return
  end
  if buf and vim.api.nvim_buf_is_valid(buf) then
    vim.api.nvim_buf_delete(buf, { force = true })
  end
  buf = nil

  local lines, width = {}, 0
  for _, slot in ipairs(SLOTS) do
    for _, note in ipairs(notes[slot] or {}) do
      lines[#lines + 1] = ' ' .. vim.fn.strtrans(note) .. ' '
      width = math.max(width, vim.api.nvim_strwidth(lines[#lines]))
    end
  end
  if #lines == 0 then
    return
  end
  buf = vim.api.nvim_create_buf(false, true)
  vim.bo[buf].modeline = false
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  local win = vim.api.nvim_open_win(buf, false, {
    relative = 'editor',
    anchor = 'SE',
    row = vim.o.lines - vim.o.cmdheight - 1,
    col = vim.o.columns,
    width = math.min(width, MAX_WIDTH, vim.o.columns),
    height = 1,
    style = 'minimal',
    border = 'none',
    focusable = false,
    noautocmd = true,
  })
  for name, value in pairs({ wrap = true, linebreak = true, breakindent = true, diff = false, scrollbind = false }) do
    vim.wo[win][0][name] = value
  end
  vim.api.nvim_win_set_height(win, vim.api.nvim_win_text_height(win, {}).all)
end

---@param slot 'message'|'status'
---@param lines string[]
function M.set(slot, lines)
  if not vim.deep_equal(notes[slot] or {}, lines) then
    notes[slot] = lines
    vim.schedule(draw)
  end
end

vim.api.nvim_create_autocmd({ 'TabEnter', 'VimResized', 'CmdwinLeave' }, {
  group = vim.api.nvim_create_augroup('writegate.corner', {}),
  callback = vim.schedule_wrap(draw),
})

return M
