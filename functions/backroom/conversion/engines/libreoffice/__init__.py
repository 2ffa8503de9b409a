"""The LibreOffice engine. All but client.py run on the system's Python, with only the standard library and UNO."""
