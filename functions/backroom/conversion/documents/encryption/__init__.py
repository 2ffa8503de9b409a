"""Decrypts password-protected Office and OpenDocument files before any engine sees them."""
