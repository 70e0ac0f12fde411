"""This package holds the trial loop, which alone evaluates strings and counts evaluations."""
