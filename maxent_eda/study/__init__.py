"""Decides which trials a results folder lacks, tunes settings, and has workers run those trials."""
