"""The default algorithm of `maximize`, which learns a model of the fitness. docs/gibbs.md describes it.

`search.py` gives turns to strategies, which do not import each other. Each kind has a folder: `exact`,
`regression`, `process` and `model_free`. `walsh` holds the model that the first two both produce.
"""
