"""Each built-in benchmark is a settings class here, which `problems/registry.py` lists."""
