"""What `show` and `stats` print."""
