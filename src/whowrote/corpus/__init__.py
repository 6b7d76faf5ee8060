"""Files to one table of documents."""
