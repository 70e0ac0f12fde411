"""The bounds on time and memory. Past one of them the search goes on, with a smaller model or none."""

MAX_SEEN = 2**17  # at least so many of the latest genomes are not evaluated again
MAX_HISTORY_LOCI = 2**27  # in all genomes told; with more, no model can be checked against them all
MAX_BATCH = 256  # strings in one request to a strategy
MAX_TREE_CELLS = 2**19  # in a junction tree that maximises a model
MAX_MIXED_CHANGES = 1024  # neighbours of a string, for P3, which counts all their pairs on each level
MAX_REPORTED_PAIRS = 10_000
IDLE_SHARE = 0.03  # for a model that does not predict: enough to see a trend, and too little to be missed

# These limit probing. Each evaluation costs a pass over all terms and all earlier strings.
MAX_PROBED_LOCI = 2048
MAX_PROBED_ORDER = 8  # a term of k loci seldom comes without 2^k others
MAX_PROBES = 50_000

# These limit regression.
MAX_MODELLED_LOCI = 6000
MAX_SPARSE_LOCI = 1024  # for interactions between loci that are not adjacent
MAX_WINDOW_TERMS = 8192
MAX_SPARSE_TERMS = 4096
MAX_SPARSE_ORDER = 7
MAX_SAMPLE = 8000  # evaluations in one fit
WORK_PER_EVALUATION = 1e7  # arithmetic operations, on average: about a millisecond

# These limit the Gaussian processes, among which are the exact windows.
MAX_PROCESS_LOCI = 1024
MAX_PROCESS_SAMPLE = 500  # every batch needs a new posterior, at a cost that is cubic in this
MAX_WINDOW_SAMPLE = 5000  # its matrix takes 200 MB
MAX_WINDOW_CELLS = 2**16  # in all tables together; even a full sample could not determine more
