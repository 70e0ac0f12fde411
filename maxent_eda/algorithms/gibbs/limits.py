"""The bounds on time and memory. Past one of them the search goes on, with a smaller model or none."""

MAX_MODELLED_LOCI = 6000
MAX_SPARSE_LOCI = 1024  # for interactions between loci that are not adjacent
MAX_WINDOW_TERMS = 8192
MAX_SPARSE_TERMS = 4096
MAX_SPARSE_ORDER = 7
MAX_SAMPLE = 8000  # evaluations in one fit
MAX_SEEN = 2**17  # at least so many of the latest genomes are not evaluated again
MAX_TREE_CELLS = 2**19
MAX_BATCH = 256
MAX_REPORTED_PAIRS = 10_000
WORK_PER_EVALUATION = 4e7  # arithmetic operations, on average, for a model that leaves something unexplained
