"""Turns a CSV, XLSX or XML file, as people save it, into patches."""
