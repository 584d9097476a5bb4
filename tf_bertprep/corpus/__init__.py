"""The corpus engine: from any corpus to examples and shards, without TensorFlow."""

import lazy_loader

__getattr__, _, _ = lazy_loader.attach(__name__, ["beam"])
