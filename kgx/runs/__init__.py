"""The run folder: creating, resuming and opening it."""
