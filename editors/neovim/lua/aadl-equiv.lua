-- Starts `aadl-equiv lsp` for AADL files, in Neovim 0.7 and later.
local M = {}

-- The nearest folder with a project marker, else the folder of the file.
local function root_of(file)
  local own = vim.fn.fnamemodify(file, ":p:h")
  local folder, below = own, nil
  while folder ~= below do
    for _, marker in ipairs({ ".project", ".git" }) do
      if vim.fn.getftype(folder .. "/" .. marker) ~= "" then
        return folder
      end
    end
    folder, below = vim.fn.fnamemodify(folder, ":h"), folder
  end
  return own
end

local function show_lenses(buffer)
  if vim.lsp.codelens.enable then
    return vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  local function refresh()
    vim.api.nvim_buf_call(buffer, function()
      vim.lsp.codelens.refresh({ bufnr = buffer })
    end)
  end
  vim.api.nvim_create_autocmd({ "BufEnter", "TextChanged", "InsertLeave" }, { buffer = buffer, callback = refresh })
  refresh()
end

-- `options.program` names the program. `options.paths` and `options.pairs` are the server's settings.
function M.setup(options)
  options = options or {}
  local clients = {}
  local function attach(event)
    local root = root_of(vim.api.nvim_buf_get_name(event.buf))
    local start = vim.lsp.start or vim.lsp.start_client
    if not (clients[root] and vim.lsp.get_client_by_id(clients[root])) then
      clients[root] = start({
        name = "aadl-equiv",
        cmd = { options.program or "aadl-equiv", "lsp" },
        root_dir = root,
        init_options = { paths = options.paths or {}, pairs = options.pairs or {} },
        flags = { debounce_text_changes = 30 },
        on_attach = function(_, buffer)
          show_lenses(buffer)
        end,
      })
    end
    if clients[root] then
      vim.lsp.buf_attach_client(event.buf, clients[root])
    end
    vim.bo[event.buf].commentstring = "-- %s"
    vim.bo[event.buf].omnifunc = "v:lua.vim.lsp.omnifunc"
  end

  local group = vim.api.nvim_create_augroup("aadl-equiv", {})
  vim.api.nvim_create_autocmd({ "BufRead", "BufNewFile" }, {
    group = group,
    pattern = { "*.aadl", "*.aadl2" },
    command = "setlocal filetype=aadl",
  })
  vim.api.nvim_create_autocmd("FileType", { group = group, pattern = "aadl", callback = attach })
end

return M
