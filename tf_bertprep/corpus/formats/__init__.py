"""Takes the texts out of one file, in each format that a corpus may have."""
