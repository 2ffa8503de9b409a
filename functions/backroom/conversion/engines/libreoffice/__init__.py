"""The LibreOffice engine.

client.py runs in the worker, process.py is the worker's child that starts soffice, and printer.py runs inside soffice.
All but client.py must run on LibreOffice's Python, which has only the standard library and UNO, LibreOffice's API.
"""
