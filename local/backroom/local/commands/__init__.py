"""The subcommands of `backroom`."""
