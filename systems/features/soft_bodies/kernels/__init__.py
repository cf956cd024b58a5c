"""The compiled half of the solver. Importing any module here imports numba."""
