"""Graphs, and where they come from: files, the catalogue and a generator."""
