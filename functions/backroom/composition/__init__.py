"""Composition: turns a design template and a customer's photos and words into print files."""
