"""The portable graph, which gives the custom kernels' results with stock TensorFlow ops only.

It creates no resources, so a SavedModel that uses it loads without this package.

Data is kept in flat int32 vectors that span the whole batch. A "place" is an index into such a
vector, "splits" are row splits as in `tf.RaggedTensor`, a "code" is a Unicode code point, and an
element's "owner" is the index of the row or earlier element that it came from.
"""
