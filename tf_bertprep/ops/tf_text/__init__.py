"""Replacements for TensorFlow Text's BERT ops, with the same names and arguments."""
