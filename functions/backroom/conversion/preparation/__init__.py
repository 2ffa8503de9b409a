"""Rewriting a document into what its own program would print, where an engine would print something else."""
