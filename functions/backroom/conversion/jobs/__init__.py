"""A conversion job: its models, its submission, and what a worker does in one attempt."""
