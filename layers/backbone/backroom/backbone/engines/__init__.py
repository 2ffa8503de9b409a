"""Running programs such as Chromium and LibreOffice as supervised child processes."""
