"""This package holds the problems that call Python: a user's own objective, and the functions of `ioh`."""
