"""The engines, which turn a document into a PDF. rules/catalogue.py lists them."""
