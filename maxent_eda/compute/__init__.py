"""Compiled kernels and their cache, random streams, packed genomes and vector helpers."""
