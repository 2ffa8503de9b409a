"""Turning a CSV or XLSX file, as people save it, into patches."""
