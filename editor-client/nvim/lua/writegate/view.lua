-- A review's tab page: the header, above a native diff of the file and the draft.

---@class writegate.View
---@field proposal writegate.Proposal
---@field private origin integer The tab page to go back to.
---@field private wins { header: integer, base: integer, draft: integer }
---@field private bufs { header: integer, base: integer, draft: integer }
---@field private ignored string[] The 'diffopt' flags that are off meanwhile.
---@field private group integer
---@field private closed_from_within? boolean
local View = {}
View.__index = View

local highlights = vim.api.nvim_create_namespace('writegate.header')

---These would hide a change from the person who approves it.
local HIDING_FLAGS = { 'iblank', 'icase', 'iwhite', 'iwhiteall', 'iwhiteeol' }

local HEADER_OPTIONS = {
  colorcolumn = '',
  cursorbind = false,
  cursorline = false,
  diff = false,
  foldcolumn = '0',
  foldenable = false,
  linebreak = true,
  list = false,
  number = false,
  relativenumber = false,
  scrollbind = false,
  signcolumn = 'no',
  spell = false,
  statusline = ' ',
  winbar = '',
  winfixbuf = true,
  winfixheight = true,
  wrap = true,
}

local BASE_LABELS = { created = 'No file yet', modified = 'Now', appended = 'Now', removed = 'Now' }

---@param win integer
---@param options table<string, any>
local function set_options(win, options)
  for name, value in pairs(options) do
    vim.wo[win][0][name] = value
  end
end

---@param win integer
---@param label string Never an agent's text, since 'winbar' is evaluated.
local function start_diff(win, label)
  vim.api.nvim_win_call(win, vim.cmd.diffthis)
  set_options(win, { winbar = ' ' .. label, number = true, conceallevel = 0, winfixbuf = true, foldcolumn = '0' })
end

---@private
function View:lay_out()
  local review = self.proposal.review
  self.bufs = {
    header = vim.api.nvim_create_buf(false, true),
    base = self.proposal:side('now', review.base),
    draft = self.proposal:buffer(),
  }
  vim.api.nvim_buf_set_name(self.bufs.header, ('writegate://%s/review'):format(review.id))
  vim.bo[self.bufs.header].modeline = false
  vim.bo[self.bufs.base].modifiable = false

  vim.cmd('silent keepalt tab sbuffer ' .. self.bufs.draft)
  self.wins = {
    draft = vim.api.nvim_get_current_win(),
    base = vim.api.nvim_open_win(self.bufs.base, false, { split = 'left' }),
    header = vim.api.nvim_open_win(self.bufs.header, false, { split = 'above', win = -1, height = 2 }),
  }
  set_options(self.wins.header, HEADER_OPTIONS)
  start_diff(self.wins.base, BASE_LABELS[review.operation])
  start_diff(self.wins.draft, review.operation == 'removed' and 'File removed' or 'Proposed (you can edit it)')
  if review.base == '' then
    vim.api.nvim_win_set_width(self.wins.base, 16)
  end
end

---@private
---@param on_close fun()
function View:watch(on_close)
  self.group = vim.api.nvim_create_augroup('writegate.view', {})
  vim.api.nvim_create_autocmd('WinClosed', {
    group = self.group,
    callback = function(event)
      local win = tonumber(event.match)
      -- `:quit` in any of the three ends the review. `:only` in the draft, or moving it, does not.
      local was_quit = win == vim.api.nvim_get_current_win() and (win == self.wins.base or win == self.wins.header)
      local was_current = self:is_current()
      vim.schedule(function()
        if was_quit or #vim.fn.win_findbuf(self.bufs.draft) == 0 then
          self.closed_from_within = was_current
          on_close()
        end
      end)
    end,
  })
end

---Opens the tab page and goes to it.
---@param proposal writegate.Proposal
---@param keys table<string, { action: fun(), description: string }>
---@param on_close fun() Called when the person closes it.
---@return writegate.View
function View.open(proposal, keys, on_close)
  local self = setmetatable({ proposal = proposal, origin = vim.api.nvim_get_current_tabpage() }, View)
  self.ignored = vim.tbl_filter(function(flag)
    return vim.list_contains(HIDING_FLAGS, flag)
  end, vim.split(vim.o.diffopt, ','))
  vim.opt.diffopt:remove(self.ignored)
  self:lay_out()
  for _, buf in pairs(self.bufs) do
    for key, mapping in pairs(keys) do
      vim.keymap.set('n', key, mapping.action, { buffer = buf, desc = mapping.description })
    end
  end
  self:watch(on_close)
  return self
end

---@param rows writegate.Row[]
function View:set_header(rows)
  local buf, win = self.bufs.header, self.wins.header
  if not vim.api.nvim_win_is_valid(win) then
    return
  end
  local lines = vim.tbl_map(function(row)
    return vim.fn.strtrans(row[1])
  end, rows)
  vim.bo[buf].modifiable = true
  vim.api.nvim_buf_set_lines(buf, 0, -1, true, lines)
  vim.bo[buf].modifiable = false
  vim.api.nvim_buf_clear_namespace(buf, highlights, 0, -1)
  for index, row in ipairs(rows) do
    vim.api.nvim_buf_set_extmark(buf, highlights, index - 1, 0, { end_col = #lines[index], hl_group = row[2] })
  end
  local needed = vim.api.nvim_win_text_height(win, {}).all
  local height = math.min(needed, math.floor(vim.o.lines / 2))
  vim.api.nvim_win_set_height(win, height)
  set_options(win, { statusline = needed > height and ' More notes: scroll this window' or ' ' })
end

---Scrolls to the lines just above the first change, since what a change removes stands above its first line.
function View:reveal_first_change()
  local line = math.min(self.proposal.review.first_line, vim.fn.line('$'))
  local top = math.max(line - 3, 1)
  -- Up to the first change, both sides have the same line numbers.
  for _, win in ipairs({ self.wins.base, self.wins.draft }) do
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview({ lnum = top, col = 0, topline = top, topfill = top == 1 and vim.fn.diff_filler(1) or 0 })
    end)
  end
  vim.fn.cursor(math.min(line, vim.fn.line('w$')), 1)
end

---Whether the person is looking at the draft, or was until they closed it.
---@return boolean
function View:is_current()
  return self.closed_from_within or vim.list_contains(vim.fn.tabpagebuflist(), self.bufs.draft)
end

---Closes the review's windows, and no others.
function View:close()
  vim.api.nvim_clear_autocmds({ group = self.group })
  if self:is_current() and vim.api.nvim_tabpage_is_valid(self.origin) then
    vim.api.nvim_set_current_tabpage(self.origin)
  elseif vim.fn.tabpagenr('$') == 1 and not vim.api.nvim_tabpage_is_valid(self.origin) then
    vim.cmd.tabnew()
  end
  for _, win in ipairs(vim.fn.win_findbuf(self.bufs.draft)) do
    vim.api.nvim_win_close(win, true)
  end
  for _, buf in ipairs({ self.bufs.base, self.bufs.header }) do
    if vim.api.nvim_buf_is_valid(buf) then
      vim.api.nvim_buf_delete(buf, { force = true })
    end
  end
  vim.opt.diffopt:append(self.ignored)
end

return View
