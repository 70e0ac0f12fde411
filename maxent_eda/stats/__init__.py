"""This folder holds intervals, tests and estimates. They work on arrays, and know nothing of studies."""
