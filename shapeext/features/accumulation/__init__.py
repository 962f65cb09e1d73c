"""The paper's sums over contour points. `setup.py` builds `table.pyx` once for each instruction set."""
