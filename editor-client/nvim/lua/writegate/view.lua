-- A review's tab page: the header, above a set's list of files and a native diff of one file and its draft.

local appearance = require('writegate.appearance')
local file_list = require('writegate.file_list')
local scratch = require('writegate.scratch')

---@alias writegate.Part 'header'|'list'|'base'|'draft'

---@class writegate.ViewHooks
---@field keys table<string, { action: fun(), description: string }>
---@field on_close fun() Called when the person closes the view.
---@field on_change fun() Called when it shows another file, or the draft has changed.

---@class writegate.View
---@field proposal writegate.Proposal
---@field private hooks writegate.ViewHooks
---@field private origin integer The tab page to go back to.
---@field private tab integer
---@field private wins table<writegate.Part, integer>
---@field private bufs table<writegate.Part, integer>
---@field private ignored string[] The 'diffopt' flags that are off meanwhile.
---@field private group integer
---@field private closed_from_within? boolean
local View = {}
View.__index = View

---These would hide a change from the person who approves it.
local HIDING_FLAGS = { 'iblank', 'icase', 'iwhite', 'iwhiteall', 'iwhiteeol' }
---For a side that has no text.
local NARROW_WIDTH = 16

---@param win integer?
---@return boolean
local function is_open(win)
  return win ~= nil and vim.api.nvim_win_is_valid(win)
end

---Puts a part's buffer in its window, which is opened if the person has closed it, as with `:only`.
---@private
---@param part writegate.Part
---@param place vim.api.keyset.win_config
---@param options table<string, any>
function View:place(part, place, options)
  local buf = self.bufs[part]
  if not is_open(self.wins[part]) then
    self.wins[part] = vim.api.nvim_open_win(buf, false, place)
  elseif vim.api.nvim_win_get_buf(self.wins[part]) ~= buf then
    vim.api.nvim_win_set_buf(self.wins[part], buf)
  end
  if part == 'base' or part == 'draft' then
    vim.api.nvim_win_call(self.wins[part], vim.cmd.diffthis)
  end
  appearance.apply(self.wins[part], options)
  for key, mapping in pairs(self.hooks.keys) do
    vim.keymap.set('n', key, mapping.action, { buffer = buf, desc = mapping.description })
  end
end

---@private
---@param name string
---@param part writegate.Part
function View:make_panel(part, name)
  if not (self.bufs[part] and vim.api.nvim_buf_is_loaded(self.bufs[part])) then
    scratch.delete(self.bufs[part])
    self.bufs[part] = scratch.create(name)
  end
end

---@private
function View:place_list()
  self:make_panel('list', 'review: files')
  self:place('list', { split = 'left', win = -1 }, appearance.LIST)
  vim.keymap.set('n', '<CR>', function()
    self:follow_list()
    vim.api.nvim_set_current_win(self.wins.draft)
  end, { buffer = self.bufs.list, desc = 'writegate: go to the draft' })
  self:update_list()
  vim.api.nvim_win_set_cursor(self.wins.list, { self.proposal.index, 0 })
end

---Shows the proposal's current file. The view's tab page must be the current one.
---@private
function View:lay_out()
  local draft, old_base = self.proposal:current(), self.bufs.base
  -- The bang also takes hidden buffers out of the diff.
  vim.cmd('diffoff!')
  self.bufs.draft = draft:buffer()
  self.bufs.base = draft:side('now', draft.review.base)
  vim.bo[self.bufs.base].modifiable = false
  self:place('draft', { split = 'right', win = -1 }, appearance.DRAFT)
  self:place('base', { split = 'left', win = self.wins.draft }, appearance.BASE)
  scratch.delete(old_base)
  if self.proposal.count > 1 then
    self:place_list()
  end
  self:make_panel('header', 'review')
  self:place('header', { split = 'above', win = -1, height = 2 }, appearance.HEADER)

  local width = vim.api.nvim_win_get_width(self.wins.base) + vim.api.nvim_win_get_width(self.wins.draft)
  local base_width = math.floor(width / 2)
  if draft.review.operation == 'removed' then
    base_width = math.max(width - NARROW_WIDTH, base_width)
  elseif draft.review.base == '' then
    base_width = math.min(NARROW_WIDTH, base_width)
  end
  vim.api.nvim_win_set_width(self.wins.base, base_width)
end

---@private
function View:update_list()
  local rows, width = file_list.rows(self.proposal)
  local view = vim.api.nvim_win_call(self.wins.list, vim.fn.winsaveview)
  scratch.set_rows(self.bufs.list, rows)
  vim.api.nvim_win_set_width(self.wins.list, width)
  vim.api.nvim_win_call(self.wins.list, function()
    vim.fn.winrestview(view)
  end)
end

---@param index integer
function View:show_file(index)
  self.proposal:current():save()
  self.proposal.index = index
  self:lay_out()
  self.hooks.on_change()
  self:reveal_first_change()
end

---Shows the file that the cursor is on in the list.
function View:follow_list()
  if vim.api.nvim_get_current_buf() == self.bufs.list and vim.fn.line('.') ~= self.proposal.index then
    self:show_file(vim.fn.line('.'))
  end
end

---Moves a file that the person opened in one of the review's windows, as with `:edit`, to where they came from.
---@private
---@param part writegate.Part
function View:move_out(part)
  local win = self.wins[part]
  if not is_open(win) or vim.api.nvim_win_get_buf(win) == self.bufs[part] or not self:is_current() then
    return
  end
  local buf, cursor = vim.api.nvim_win_get_buf(win), vim.api.nvim_win_get_cursor(win)
  local home = vim.api.nvim_tabpage_is_valid(self.origin) and vim.api.nvim_tabpage_get_win(self.origin)
  local is_free = home and vim.bo[vim.api.nvim_win_get_buf(home)].buftype == ''
  if not (home and is_free and pcall(vim.api.nvim_win_set_buf, home, buf)) then
    vim.cmd('silent tab sbuffer ' .. buf)
    home = vim.api.nvim_get_current_win()
    vim.api.nvim_set_current_win(win)
  end
  self:show_file(self.proposal.index)
  vim.api.nvim_set_current_win(home)
  vim.api.nvim_win_set_cursor(home, cursor)
end

---@private
function View:watch()
  self.group = vim.api.nvim_create_augroup('writegate.view', {})
  ---@param event string
  ---@param callback fun(event: vim.api.keyset.create_autocmd.callback_args)
  ---@param pattern? string
  local function on(event, callback, pattern)
    vim.api.nvim_create_autocmd(event, { group = self.group, pattern = pattern, nested = true, callback = callback })
  end
  on('WinClosed', function(event)
    local win = tonumber(event.match)
    -- `:quit` in any of its windows ends the review. `:only` in the draft does not.
    local was_quit = win == vim.api.nvim_get_current_win() and vim.list_contains(vim.tbl_values(self.wins), win)
    if was_quit or win == self.wins.draft then
      self.closed_from_within = self:is_current()
      vim.schedule(self.hooks.on_close)
    end
  end)
  on('BufEnter', function()
    for part, win in pairs(self.wins) do
      if win == vim.api.nvim_get_current_win() and vim.api.nvim_get_current_buf() ~= self.bufs[part] then
        vim.schedule(function()
          self:move_out(part)
        end)
      end
    end
  end)
  on('CursorMoved', function()
    self:follow_list()
  end)
  on('User', self.hooks.on_change, 'WritegateDraftChanged')
end

---Opens the tab page and goes to it.
---@param proposal writegate.Proposal
---@param hooks writegate.ViewHooks
---@return writegate.View
function View.open(proposal, hooks)
  local self = setmetatable({ proposal = proposal, hooks = hooks, bufs = {}, ignored = {} }, View)
  self.origin = vim.api.nvim_get_current_tabpage()
  for _, flag in ipairs(vim.split(vim.o.diffopt, ',')) do
    if vim.list_contains(HIDING_FLAGS, flag) then
      table.insert(self.ignored, flag)
    end
  end
  vim.opt.diffopt:remove(self.ignored)
  appearance.define_colours()
  vim.cmd('silent keepalt tab sbuffer ' .. proposal:current():buffer())
  self.tab, self.wins = vim.api.nvim_get_current_tabpage(), { draft = vim.api.nvim_get_current_win() }
  self:lay_out()
  self:watch()
  return self
end

---Whether a part is in its window.
---@private
---@param part writegate.Part
---@return boolean
function View:shows(part)
  return is_open(self.wins[part]) and vim.api.nvim_win_get_buf(self.wins[part]) == self.bufs[part]
end

---@param rows writegate.Row[] The header's.
function View:update(rows)
  local draft = self.proposal:current()
  local base_label, draft_label = appearance.labels(draft.review, draft.is_left_out)
  for part, label in pairs({ base = base_label, draft = draft_label }) do
    if self:shows(part) then
      appearance.apply(self.wins[part], { winbar = ' ' .. label })
    end
  end
  if self:shows('list') then
    self:update_list()
  end
  if self:shows('header') then
    local win = self.wins.header
    scratch.set_rows(self.bufs.header, rows)
    local needed = vim.api.nvim_win_text_height(win, {}).all
    local height = math.min(needed, math.floor(vim.o.lines / 2))
    vim.api.nvim_win_set_height(win, height)
    appearance.apply(win, { statusline = needed > height and ' More notes: scroll this window' or ' ' })
  end
end

---Scrolls to the lines just above the first change, since what a change removes stands above its first line.
function View:reveal_first_change()
  local line = math.min(self.proposal:current().review.first_line, vim.api.nvim_buf_line_count(self.bufs.draft))
  local top = math.max(line - 3, 1)
  -- Up to the first change, both sides have the same line numbers.
  for _, win in ipairs({ self.wins.base, self.wins.draft }) do
    vim.api.nvim_win_call(win, function()
      vim.fn.winrestview({ lnum = top, col = 0, topline = top, topfill = top == 1 and vim.fn.diff_filler(1) or 0 })
    end)
  end
  vim.api.nvim_win_call(self.wins.draft, function()
    vim.fn.cursor(math.min(line, vim.fn.line('w$')), 1)
  end)
end

---The line of the draft that the cursor is on, or is beside.
---@return integer
function View:draft_line()
  return vim.api.nvim_win_get_cursor(self.wins.draft)[1]
end

---Whether the person is in the view's tab page, or was until they closed it.
---@return boolean
function View:is_current()
  return self.closed_from_within or vim.api.nvim_get_current_tabpage() == self.tab
end

---Whether the person has the draft before them.
---@return boolean
function View:is_in_sight()
  return vim.api.nvim_get_current_tabpage() == self.tab and self:shows('draft')
end

---Goes to the view, if it is still whole.
---@return boolean
function View:enter()
  if not self:shows('draft') then
    return false
  end
  if not self:is_current() then
    self.origin = vim.api.nvim_get_current_tabpage()
  end
  vim.api.nvim_set_current_win(self.wins.draft)
  return true
end

---Closes the review's windows, and no others.
function View:close()
  vim.api.nvim_clear_autocmds({ group = self.group })
  if self:is_current() and vim.api.nvim_tabpage_is_valid(self.origin) then
    vim.api.nvim_set_current_tabpage(self.origin)
  elseif vim.fn.tabpagenr('$') == 1 and vim.api.nvim_tabpage_is_valid(self.tab) then
    vim.cmd.tabnew()
  end
  for _, win in ipairs(vim.fn.win_findbuf(self.bufs.draft)) do
    vim.api.nvim_win_close(win, true)
  end
  for _, part in ipairs({ 'base', 'list', 'header' }) do
    scratch.delete(self.bufs[part])
  end
  self.wins = {}
  vim.opt.diffopt:append(self.ignored)
end

return View
