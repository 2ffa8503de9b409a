"""Edits a document before conversion, where an engine would otherwise print it differently from Office."""
