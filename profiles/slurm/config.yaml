# snakemake table1 --profile profiles/slurm      (needs the `slurm` extra)
# Add your site's `slurm_partition` and `slurm_account` under default-resources.
executor: slurm
jobs: 32
latency-wait: 60
configfile: workflow.yaml
# A job that is pre-empted or runs out of time goes on from its checkpoint.
slurm-requeue: true
retries: 3
default-resources:
  mem_mb: 4000
  runtime: 30
set-resources:
  train: { mem_mb: 8000, runtime: 120 }
  sample: { mem_mb: 8000, runtime: 30 }
  score: { mem_mb: 8000, runtime: 60 }
