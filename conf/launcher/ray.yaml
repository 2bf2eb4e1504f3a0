# kgx sweep model.dim=64,128 launcher=ray launcher.address=HEAD:6379
# Tasks on a Ray cluster.
name: ray
address: null # by default RAY_ADDRESS, then a cluster running on this machine, then a new one
cpus: 1 # a trial
gpus: auto # a trial, and may be a fraction; auto is 1 if the cluster has any
retries: 2 # times that a trial continues elsewhere after its worker or node has died
