# The Python linters. `make lint` installs them in .toolchain-lint.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - mypy=2.3
  - ruff=0.16
