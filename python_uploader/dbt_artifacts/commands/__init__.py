"""One module a subcommand, each with a click command of the module's name.

`--help` imports them all, so each imports what is slow inside its function.
"""
