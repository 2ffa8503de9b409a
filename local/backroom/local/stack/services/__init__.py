"""The child processes that a stack starts."""
