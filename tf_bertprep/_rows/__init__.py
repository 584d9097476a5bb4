"""How texts become rows, for TensorFlow and NumPy alike."""
