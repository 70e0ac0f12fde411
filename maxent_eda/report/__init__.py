"""The tables, figures and page of a study, made from its stored trials alone.

The numbers are computed in `algorithm`, `comparison`, `points` and `study`. `tables` lays them out as CSV
files, and `summary_columns` lists the summary's columns. `findings` gathers what the report says, and
`text`, `page` and `latex` render it. `labels` names points and algorithms, and `units` names quantities.
"""
