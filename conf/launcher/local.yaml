# kgx sweep model.dim=64,128 launcher=local
# Warm workers on this machine, over its GPUs or its cores.
name: local
workers: auto # trials at a time: per_gpu for each GPU, else one a core, up to 8
per_gpu: auto # as many as its free memory and the cores allow, up to 4
