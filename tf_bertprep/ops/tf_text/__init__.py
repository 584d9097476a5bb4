"""The BERT ops of TensorFlow Text, under its names."""
