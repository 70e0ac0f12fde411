"""Parts of result tables, for the studies that keep no whole one."""

from maxent_eda.publishing import write_csv


def write_columns(path, table, columns):
    write_csv(path, columns, zip(*(table[column] for column in columns), strict=True))
