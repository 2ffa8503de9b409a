"""The command line and the local stack. None of it is deployed."""
