# One diverged method does not stop the others.
keep-going: true
# roofbench holds its own locks, which go when their process does.
nolock: true
# Each CUDA process takes memory on the card. This many may sample and score at once.
resources: [cuda_processes=3]
quiet: [host]
