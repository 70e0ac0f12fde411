"""Algorithms are composed of the operators here: selection, variation, survival and local search."""
