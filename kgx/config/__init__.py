"""Typed settings, and their composition from the config tree and overrides. Only this package imports Hydra."""
