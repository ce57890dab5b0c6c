# A killed job starts again, and resumes from its checkpoint.
rerun-incomplete: true
# One diverged method does not stop the others.
keep-going: true
# Digests of the code and settings are in each rule's parameters or file names.
rerun-triggers: [mtime, params]
quiet: [rules, host]
