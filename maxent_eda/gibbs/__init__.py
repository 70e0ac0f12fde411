"""The default algorithm of `maximize`. It learns a model of the fitness; docs/gibbs.md describes it."""
