"""Exports SavedModels for TF Serving and similar servers."""
