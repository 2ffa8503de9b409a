"""Edits to text documents: tracked changes and fields."""
