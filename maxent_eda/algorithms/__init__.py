"""What searches. `table.py` names every kind."""
