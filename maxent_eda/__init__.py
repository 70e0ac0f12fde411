"""Experiments with maximum-entropy EDAs and genetic algorithms."""
