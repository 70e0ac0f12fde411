"""The strategies for sums of tables on adjacent loci. Both evaluate the maxima of draws from `tables.py`.

On bits, `strategy.py` tests for windows and learns them exactly, and leaves noise to regression. With more
letters there is no regression, so `letters.py` chooses the width and the noise by their evidence.
"""
