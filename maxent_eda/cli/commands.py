"""These commands run studies and use their results."""

import gc
import operator
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from uuid import uuid4

import click

from maxent_eda.cli.options import config_argument, output_option, overwrite_option, quiet_option, set_option
from maxent_eda.core.errors import notices

_results_argument = click.argument(
    "folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)


@click.command()
@config_argument
@output_option
@set_option
@click.option("--workers", type=click.IntRange(1, 4096), metavar="N", help="By default, all usable cores.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on the workers of this Dask scheduler.")
@click.option(
    "--reuse",
    multiple=True,
    metavar="OTHER_DIR",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Copy matching trials from this results folder. Repeatable.",
)
@overwrite_option
@quiet_option
def run(config: str, output: Path | None, overrides: tuple[str, ...], **options: Any) -> None:
    """Run a study. Only the trials that its folder lacks are computed.

    CONFIG is a YAML file or the name of a bundled config.
    """
    from maxent_eda.api.studies import run_into
    from maxent_eda.config.loader import load_study
    from maxent_eda.report.text import summary_text

    gc.freeze()  # Python's exit would search these imports for garbage, several times over.
    study = load_study(config, overrides)
    output = output or Path("results", study.name)
    click.echo(summary_text(run_into(output, study, **options)))
    notices.info("The tables, figure.png and report.html are in %s.", output)


@click.command()
@config_argument
@set_option
def check(config: str, overrides: tuple[str, ...]) -> None:
    """Validate a config, and print it with its defaults and the size of the work."""
    from maxent_eda.config.counts import values_text
    from maxent_eda.config.loader import load_study
    from maxent_eda.config.writer import config_text
    from maxent_eda.imported.pairing import with_imported_runs
    from maxent_eda.study.checks import check_users_algorithms, check_users_optima

    study = with_imported_runs(load_study(config, overrides))
    run_name = uuid4().hex
    with redirect_stdout(sys.stderr):  # What the user's code prints is no part of the config.
        check_users_algorithms(study, run_name, operator.call)
        check_users_optima(study, run_name)
    trials = study.trials * sum(len(point.algorithms) for point in study.points)
    evaluations = study.trials * sum(len(point.algorithms) * point.evaluations for point in study.points)
    click.echo(config_text(study, Path.cwd()), nl=False)
    click.echo(values_text(study), nl=False)
    work = f"# The work: sweep points {len(study.points):,}; trials {trials:,}; evaluations {evaluations:,}"
    tried = [
        (grid.most_tried(point.evaluations), point.evaluations)
        for point in study.points
        for grid in point.grids.values()
    ]
    if tried:
        trials = study.tuning_trials * sum(count for count, _ in tried)
        evaluations = study.tuning_trials * sum(count * budget for count, budget in tried)
        work += f"; to tune, at most {trials:,} more trials and {evaluations:,} evaluations"
    click.echo(work)


@click.command()
@click.argument("name", required=False)
def configs(name: str | None) -> None:
    """List the bundled configs, or print one."""
    from maxent_eda.config.bundled import bundled_names, bundled_path

    if name:
        click.echo(bundled_path(name).read_text(encoding="utf-8"), nl=False)
    else:
        click.echo("\n".join(bundled_names()))


@click.command()
@_results_argument
@click.option(
    "--metric", metavar="fitness|evaluations|aocc", help="What to judge by. By default, the study's."
)
@click.option("--baseline", metavar="LABEL|all", help="The algorithm to compare with, or all pairs.")
@click.option(
    "--only",
    multiple=True,
    metavar="LABEL|KEY=VALUE",
    help="Show this algorithm, problem or swept value, such as problem.n=100. Repeatable.",
)
@click.option("--budget", metavar="N", help="Judge the trials as they stood after N evaluations, or '20*n'.")
@click.option("--target", metavar="FITNESS|P%", help="Count a trial as solved once it reaches this.")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="OUT",
    help="Write there, and leave DIR as it is.",
)
@click.option(
    "--overwrite", is_flag=True, help="Replace another study's report in OUT, and rename files of yours."
)
def report(folder: Path, **options: Any) -> None:
    """Redo the tables, figures and report.html from stored trials."""
    from maxent_eda.api import reports
    from maxent_eda.report.text import summary_text

    click.echo(summary_text(reports.report(folder, **options)))


@click.command()
@_results_argument
@click.option(
    "--to", "kind", required=True, type=click.Choice(["csv", "ioh", "instances"], case_sensitive=False)
)
@click.option(
    "-o", "--output", required=True, metavar="OUT", type=click.Path(file_okay=False, path_type=Path)
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier export, and rename files of yours.")
def export(folder: Path, kind: str, output: Path, overwrite: bool) -> None:
    """Write stored trials as a CSV file or IOHprofiler's logs, or their landscapes in the gomea format."""
    from maxent_eda.export.improvements import export_csv
    from maxent_eda.export.instances import export_instances
    from maxent_eda.export.iohprofiler import export_ioh
    from maxent_eda.store.reader import StoredRun

    write = {"csv": export_csv, "ioh": export_ioh, "instances": export_instances}[kind]
    written = write(StoredRun(folder), output, overwrite)
    notices.info("Files written to %s: %d.", output, len(written))


@click.command()
@_results_argument
@click.option("--yes", is_flag=True, help="Do not ask.")
def clean(folder: Path, yes: bool) -> None:
    """Delete the stored trials that the folder's config does not name."""
    from maxent_eda.core.lock import locked
    from maxent_eda.store.clean import Cleaning
    from maxent_eda.store.reader import StoredRun

    StoredRun(folder)  # Refuse a folder that is not ours before a lock file appears in it.
    with locked(folder):
        cleaning = Cleaning(folder)
        old = f", and its {cleaning.old_trials:,} trials in earlier formats" if cleaning.old_trials else ""
        click.echo(f"{folder} holds {cleaning.trials:,} stored trials that its config does not name{old}.")
        if cleaning.trials + cleaning.old_trials == 0:
            return
        if yes or _agrees("Delete them?"):
            cleaning.delete()
            click.echo("Deleted.")
        else:
            click.echo("Nothing was deleted.")


def _agrees(question: str) -> bool:
    """Ask whether to delete, and return the answer. If none comes, raise a usage error."""
    try:
        return click.confirm(question, err=True)
    except click.Abort:
        raise click.UsageError("No answer, so nothing was deleted. In a script, pass --yes.") from None
