"""One module a command. Each imports its workflow inside its function, so that ``--help`` loads nothing heavy."""
