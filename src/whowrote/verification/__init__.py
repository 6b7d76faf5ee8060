"""Evidence that two texts share an author."""
