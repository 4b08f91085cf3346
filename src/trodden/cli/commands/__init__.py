"""One module for each command. Its `command` is a function, or an `App` of subcommands."""
