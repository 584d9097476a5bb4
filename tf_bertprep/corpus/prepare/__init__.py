"""The jobs that write shards and token stores."""
