"""This package reads text, numbers and CSV files as people and spreadsheets save them."""
