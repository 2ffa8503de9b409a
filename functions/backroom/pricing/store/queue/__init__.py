"""The work that waits: changes to apply, and batches of SKUs to calculate."""
