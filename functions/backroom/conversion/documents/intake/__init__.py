"""Detects an uploaded file's type, and turns it into a file that an engine may open."""
