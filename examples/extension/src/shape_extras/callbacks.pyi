# The module exports only C functions.
