"""Errors, compiled kernels, random streams, packed bits and the base of all settings."""
