"""Benchmarks. Run them from the checkout, through the Makefile."""
