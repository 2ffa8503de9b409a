"""Finds a table's header, and decides which field each column holds."""
