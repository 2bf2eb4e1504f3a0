"""One file an alignment model."""
