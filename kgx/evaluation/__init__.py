"""Ranks and the metrics made from them."""
