"""The logic that turns texts into rows of model input, shared by TensorFlow and NumPy."""
