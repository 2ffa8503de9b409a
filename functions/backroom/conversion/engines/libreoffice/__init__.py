"""The LibreOffice engine.

client.py runs in the worker. The other modules must also run on LibreOffice's Python, which has only the standard
library and UNO, LibreOffice's API.
"""
