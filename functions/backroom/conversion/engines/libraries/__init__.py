"""Every engine except LibreOffice and Chromium. Each has a module named after it, with a function `convert(task)`."""
