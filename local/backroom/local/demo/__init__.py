"""What `backroom demo` does, through the public API alone, and the page that shows it."""
