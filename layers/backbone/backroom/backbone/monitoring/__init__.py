"""Logs, metrics and each pipeline's status."""
