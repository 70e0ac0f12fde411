"""The tables, figures and page of a run, made from its stored trials alone."""
