"""What a document says, read without any engine, to hold an engine's result against."""
