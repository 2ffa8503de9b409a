"""Calculating timelines from the records, and reading prices from them."""
