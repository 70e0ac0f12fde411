"""Strategies that need no model of the fitness: tabu search, and the package's own algorithms."""
