"""Checks an engine's PDF, and makes the requested files from it."""
