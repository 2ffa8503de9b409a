"""Files in and out: CSV and XLSX imports, and CSV exports. Each is a job of the kind `pricing`."""
