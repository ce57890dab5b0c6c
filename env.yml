# micromamba create -f env.yml && micromamba activate roofbench
name: roofbench
channels:
  - conda-forge
dependencies:
  - python=3.15
  - pip
  - pip:
      # pyproject.toml lists the libraries, Snakemake among them.
      - -e .[dev]
