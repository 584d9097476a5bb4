"""From files to groups of blocks."""
