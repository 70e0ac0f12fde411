"""This folder evaluates fitness functions in kernels, and finds their exact optima and mean values."""
