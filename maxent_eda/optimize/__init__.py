"""Optimises one function: `maximize`, `minimize`, `Optimizer`, and their log of calls."""
