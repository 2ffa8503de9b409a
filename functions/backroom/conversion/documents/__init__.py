"""Reads and edits users' documents, without any engine."""
