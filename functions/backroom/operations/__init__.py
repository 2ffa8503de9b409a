"""What belongs to no one pipeline: the /v1 API, jobs, files, keys, settings, webhooks and the sweep."""
