"""Accepting changes, checking them, and applying them to the records."""
