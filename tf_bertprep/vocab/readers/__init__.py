"""Reads the files of each tool into a `Description`."""
