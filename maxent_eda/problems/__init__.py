"""What is optimised. `table.py` names every kind."""
