"""Edits to workbooks."""
