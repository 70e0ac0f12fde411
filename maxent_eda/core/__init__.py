"""Errors, files, users' code and the base of all settings."""
