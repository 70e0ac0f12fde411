"""The strategy that fits Walsh terms by Bayesian regression, to noisy, warped or rounded values."""
