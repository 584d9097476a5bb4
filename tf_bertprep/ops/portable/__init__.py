"""The portable graph: the kernels' results from stock TensorFlow ops, with no resources."""
