"""Keeps finished trials in a results folder, and reads them back from any released format."""
