"""Statistics, tables, figures, the report and exports, all made from stored results."""
