# What selene must know of Neovim's Lua. lua-language-server checks the fields of `vim`.
base: lua51
globals:
  vim:
    any: true
  assert:
    args:
      - type: any
      - type: string
        required: false
