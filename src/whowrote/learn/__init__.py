"""Numbers to parameters. Knows no text."""
