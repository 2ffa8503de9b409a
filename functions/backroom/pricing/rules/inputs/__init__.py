"""The records and policies that users send: their models, their checks, and their conversion to terms.py."""
