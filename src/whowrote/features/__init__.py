"""Text to counts. Knows no labels and no files."""
