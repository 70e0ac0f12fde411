"""The default algorithm of `maximize`, which learns a model of the fitness. docs/gibbs.md describes it.

`search.py` asks the strategies in `strategies.py` for strings, in the proportions that `shares.py` works out
from a `Diagnosis`. Strategies do not import each other. Each kind has a folder: `model_free`, `windows`,
`probing`, `regression` and `process`. `exact` and `walsh` hold what several of them use.
"""
