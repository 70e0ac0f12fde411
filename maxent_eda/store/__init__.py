"""Finished trials: in memory, and in a results folder."""
