"""Conversion's HTTP routes."""
