# The compute nodes have the GPUs, whatever the login node has. `--config` overrides these.
budget: paper
device: cuda
cluster: true
