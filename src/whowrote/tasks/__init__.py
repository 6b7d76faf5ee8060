"""Each command's work, on tables in memory."""
