"""What the four pipelines share: jobs, files, events, stores and the HTTP conventions."""
