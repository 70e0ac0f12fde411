"""This folder holds what is optimised. `registry.py` lists every type of problem.

Add a benchmark to `benchmarks/`, and a file format to `files/formats/`.
"""
