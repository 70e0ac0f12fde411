"""The trial loop, which alone evaluates strings and counts evaluations."""
