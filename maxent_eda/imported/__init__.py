"""Reads the logs of runs that were made elsewhere, and pairs those runs with the trials of a study."""
