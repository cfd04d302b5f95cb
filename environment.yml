# Programs come from conda-forge. Python libraries are pinned in pyproject.toml.
name: kickbook
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13
  - quarto=1.9.38
  - pytorch-cpu=2.14.1
  - pip
  - pip:
      - -e .[dev]
