"""Each search algorithm has a file here, with its settings. `config/algorithm_types.py` lists them all."""
