"""Wrappers over the TensorFlow kernels, TF Text's names among them."""
