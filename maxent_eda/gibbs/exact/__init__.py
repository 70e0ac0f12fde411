"""What the strategies that learn the fitness exactly have in common: above all, checking a model."""
