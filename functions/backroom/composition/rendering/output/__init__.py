"""Turns an engine's pixels into a file for the printer."""
