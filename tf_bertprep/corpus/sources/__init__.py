"""What examples are drawn from: files, tables, iterables, token stores and prepared shards."""
