"""What the Snakefile needs to know. Nothing here imports torch."""
