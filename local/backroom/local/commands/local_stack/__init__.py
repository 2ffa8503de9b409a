"""The commands that run, back up and show the local stack."""
