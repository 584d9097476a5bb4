"""Files -> documents -> examples -> a dataset or shards. docs/architecture.md has the map."""
