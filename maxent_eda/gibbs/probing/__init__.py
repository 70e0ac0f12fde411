"""The strategy that finds the terms of a sparse function one by one, wherever their loci lie."""
