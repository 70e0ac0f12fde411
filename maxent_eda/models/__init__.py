"""Distributions over strings, linkage and surrogates, with no search logic."""
