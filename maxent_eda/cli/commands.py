"""The commands for running studies and using their results."""

from pathlib import Path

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
@overwrite_option
@quiet_option
def run(
    config: str,
    output: Path | None,
    overrides: tuple[str, ...],
    workers: int | None,
    scheduler: str | None,
    overwrite: bool,
    quiet: bool,
) -> None:
    """Run a study, or continue one.

    CONFIG is a YAML file or the name of a bundled config.
    """
    from maxent_eda.api.studies import run_into
    from maxent_eda.config.loader import load_study
    from maxent_eda.report.text import summary_text

    study = load_study(config, overrides)
    output = output or Path("results", study.name)
    click.echo(summary_text(run_into(output, study, workers, scheduler, overwrite, quiet)))
    notices.info("The tables, figure.png and report.html are in %s.", output)


@click.command()
@config_argument
@set_option
def check(config: str, overrides: tuple[str, ...]) -> None:
    """Validate a config; print it resolved, and the size of the work."""
    from maxent_eda.config.loader import load_study
    from maxent_eda.config.writer import config_text

    study = load_study(config, overrides)
    trials = study.trials * sum(len(point.algorithms) for point in study.points)
    evaluations = study.trials * sum(len(point.algorithms) * point.evaluations for point in study.points)
    click.echo(config_text(study, Path.cwd()), nl=False)
    click.echo(
        f"# The work: sweep points {len(study.points):,}; trials {trials:,}; evaluations {evaluations:,}"
    )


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
def report(folder: Path) -> None:
    """Redo the tables, figures and report.html from stored trials."""
    from maxent_eda.core.lock import locked
    from maxent_eda.report.outputs import write_outputs
    from maxent_eda.report.text import summary_text
    from maxent_eda.store.reader import StoredRun

    StoredRun(folder)  # Refuse a folder that is not ours before a lock file appears in it.
    with locked(folder):
        click.echo(summary_text(write_outputs(StoredRun(folder))))


@click.command()
@_results_argument
@click.option("--to", "kind", required=True, type=click.Choice(["ioh", "instances"], case_sensitive=False))
@click.option(
    "-o", "--output", required=True, metavar="OUT", type=click.Path(file_okay=False, path_type=Path)
)
@click.option("--overwrite", is_flag=True, help="Replace files of an earlier export.")
def export(folder: Path, kind: str, output: Path, overwrite: bool) -> None:
    """Write stored trials as IOHprofiler files, or their landscapes in the gomea format."""
    from maxent_eda.export.instances import export_instances
    from maxent_eda.export.iohprofiler import export_ioh
    from maxent_eda.store.reader import StoredRun

    written = (export_ioh if kind == "ioh" else export_instances)(StoredRun(folder), output, overwrite)
    notices.info("Files written to %s: %d.", output, len(written))
