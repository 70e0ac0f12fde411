"""Selection, variation, survival and local search, from which algorithms are composed."""
