"""Holds `run`, `load` and `report`, which join the layers below for the commands and for Python."""
