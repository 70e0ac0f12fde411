"""This package is the command line. Commands import heavy libraries late, so that `--help` is instant."""
