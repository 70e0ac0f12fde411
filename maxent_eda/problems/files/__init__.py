"""This folder reads problems from files. `formats/` has a module for each file format.

The other modules hold the keys of `type: file`, and the parts that the formats are read with.
"""
