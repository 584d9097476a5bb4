/* Both libraries hold a copy of the core, and share a process with TensorFlow. */
{
  global: PyInit__core;
  local: *;
};
