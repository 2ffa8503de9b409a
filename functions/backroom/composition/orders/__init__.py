"""Use cases for orders: submit, preview, review, recompose and download."""
