"""Reads one cell: a text, a number, a date, a currency's sign or a list of categories."""
