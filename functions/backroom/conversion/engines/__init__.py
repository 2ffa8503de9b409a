"""What turns a document into a PDF. `catalogue` lists them."""
