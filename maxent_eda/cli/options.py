"""Several commands share these arguments and options."""

import logging
from pathlib import Path

import click

from maxent_eda.core.errors import notices

config_argument = click.argument("config")
set_option = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Change a setting, as in --set problem.k=2. Repeatable.",
)
output_option = click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The results folder. By default it is under results/, named after the config.",
)
overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Start afresh. A file of yours that is in the way is renamed."
)


def _apply_quiet(_context: click.Context, _option: click.Parameter, quiet: bool) -> bool:
    if quiet:
        notices.setLevel(logging.WARNING)
    return quiet


quiet_option = click.option(
    "--quiet", is_flag=True, callback=_apply_quiet, help="Show no progress bar and no routine notices."
)
