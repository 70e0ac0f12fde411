"""Models that are sums of Walsh terms: their values, their maxima, and what the user is told of them."""
