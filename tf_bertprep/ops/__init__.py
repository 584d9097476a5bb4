"""Python wrappers of the TensorFlow ops, including those with TF Text's names."""
