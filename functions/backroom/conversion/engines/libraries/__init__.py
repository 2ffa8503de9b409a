"""Every engine but LibreOffice. Each is the module of its name, with a `convert(task)`."""
