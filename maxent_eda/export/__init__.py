"""Stored trials and their problems, in the formats of other programs."""
