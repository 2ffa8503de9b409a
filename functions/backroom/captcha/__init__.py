"""Challenges are made ahead of time, served once and verified."""
