"""What searches. `registry.py` names every kind."""
