# kgx sweep model.dim=64,128 launcher=slurm launcher.partition=gpu launcher.gpus=1
# Slurm job arrays, through submitit.
name: slurm
cluster: slurm # or local, to try the jobs on this machine
partition: null
cpus: 4 # a trial
gpus: 0
memory_gb: null
minutes: 240 # a trial that reaches the limit is queued again, and continues from its checkpoint
parallel: 64 # trials at a time
sbatch: {} # further options, such as {account: lab, qos: long}
