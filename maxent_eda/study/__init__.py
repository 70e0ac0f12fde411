"""Runs the trials that a results folder lacks, on threads, processes or a cluster."""
