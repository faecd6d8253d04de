-- Opens $MODEL, waits for a finding, applies the first quick fix, sees the finding go, and saves.
-- `cargo test neovim` runs it.
local function errors()
  return vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })
end

local function await(what, condition)
  assert(vim.wait(120000, condition, 10), "gave up waiting for " .. what)
end

local function test()
  vim.opt.runtimepath:append(vim.env.PLUGIN)
  require("aadl-equiv").setup({ program = vim.env.PROGRAM })
  vim.cmd("edit " .. vim.fn.fnameescape(vim.env.MODEL))
  await("a finding", function()
    return #errors() > 0
  end)
  local finding = errors()[1]
  assert(finding.source == "aadl-equiv", vim.inspect(finding))

  vim.api.nvim_win_set_cursor(0, { finding.lnum + 1, finding.col })
  vim.ui.select = function(items, _, choose)
    choose(items[1], 1)
  end
  vim.lsp.buf.code_action()
  await("the finding to go", function()
    return vim.bo.modified and #errors() == 0
  end)
  vim.cmd("write")
end

local passed, reason = pcall(test)
io.stderr:write(reason or "")
vim.cmd(passed and "quitall!" or "cquit")
