"""The door from `corpus` to tf.data."""
