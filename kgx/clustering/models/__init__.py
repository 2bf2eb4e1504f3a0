"""One file a clustering model."""
