"""Generates the challenges' pictures and sounds. This package needs fonts and image libraries, but no database."""
