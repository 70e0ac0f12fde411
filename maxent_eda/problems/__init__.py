"""What is optimised. `registry.py` names every kind."""
