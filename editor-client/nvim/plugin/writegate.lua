-- Starts writegate with its defaults, for a plugin manager that calls no `setup`.

require('writegate').setup()
