"""The public functions: read, run a task, write."""
