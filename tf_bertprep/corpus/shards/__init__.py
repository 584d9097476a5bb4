"""Writing examples to disk."""
