"""Learns a WordPiece vocabulary from a corpus, without TensorFlow."""
