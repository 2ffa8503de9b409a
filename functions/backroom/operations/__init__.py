"""What belongs to no single pipeline: jobs, files, keys, settings, webhooks, the console and the sweep."""
