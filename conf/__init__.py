"""The Hydra config tree, installed as `kgx.conf`."""
