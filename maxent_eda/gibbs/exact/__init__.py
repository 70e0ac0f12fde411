"""Strategies that learn a noise-free function of bits exactly, and the checks of what they learn."""
