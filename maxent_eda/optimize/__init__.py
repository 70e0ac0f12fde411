"""This package optimises one function: it has `maximize`, `minimize`, `Optimizer`, and their log of calls.

A keyword is declared in `maximize.py` or `optimizer.py`, and checked in `arguments.py`.
"""
