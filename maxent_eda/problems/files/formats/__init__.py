"""Readers of problem files. Each turns text into a fitness function, or refuses it with its line."""
