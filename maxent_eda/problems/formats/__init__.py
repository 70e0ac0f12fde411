"""Readers of problem files. Each turns text into `Blocks`, or refuses it with its line."""
