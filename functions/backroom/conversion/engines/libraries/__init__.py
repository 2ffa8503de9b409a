"""Every engine except LibreOffice. Each has a module named after it, with a function `convert(task)`."""
