"""Extracts a document's text and fonts, so that an engine's result can be checked against them."""
