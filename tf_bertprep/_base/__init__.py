"""Utilities for the whole package: argument checks, messages, optional imports and file access."""
