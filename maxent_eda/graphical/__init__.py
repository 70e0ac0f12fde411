"""This folder holds the work on junction trees: planning, maximising, marginals, fitting and sampling."""
