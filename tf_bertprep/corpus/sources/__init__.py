"""From groups to packed and masked examples."""
