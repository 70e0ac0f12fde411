"""The strategy that searches by a Gaussian process, in any kind of space.

`strategy.py` decides when to fit it, and what share of the evaluations it deserves. The model is built from
`distances.py`, `covariance.py` and `posterior.py`, in that order, on values from `warp.py`. `improvement.py`
chooses strings by it, and `importance.py` says which loci matter to it.
"""
