"""The subcommands of `backroom prices`."""
