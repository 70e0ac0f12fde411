"""These commands predict, fit and mix the dynamics of algorithms on small problems."""

from pathlib import Path
from typing import Any, Literal

import click

from maxent_eda.cli.options import config_argument, output_option, overwrite_option, quiet_option, set_option

_populations_argument = click.argument("populations", type=click.Path(dir_okay=False, path_type=Path))
_free_option = click.option(
    "--free",
    multiple=True,
    type=click.Choice(["mutation", "crossover_rate", "selection", "fitness"], case_sensitive=False),
    help="A parameter to estimate. Repeatable. By default: mutation and, for a GA, crossover_rate.",
)


@click.group()
def dynamics() -> None:
    """Predict an algorithm exactly, learn one from its logs, or mix several.

    These commands follow all 2^n genotypes, so they suit small problems.
    Start with: maxent-eda dynamics simulate dynamics
    """


@dynamics.command()
@config_argument
@output_option
@set_option
@overwrite_option
@quiet_option
def simulate(**shared: Any) -> None:
    """Run each algorithm beside its infinite-population path.

    CONFIG is a YAML file or the name of a bundled config.
    """
    from maxent_eda.dynamics.commands import Options, simulate_command

    click.echo(simulate_command(Options(**shared)))


@dynamics.command()
@config_argument
@_populations_argument
@click.option(
    "--loss",
    type=click.Choice(["kl", "squared"], case_sensitive=False),
    default="kl",
    help="kl (the default) is maximum likelihood; squared is least squares.",
)
@_free_option
@output_option
@set_option
@overwrite_option
@quiet_option
def fit(populations: Path, loss: Literal["kl", "squared"], free: tuple[str, ...], **shared: Any) -> None:
    """Estimate an algorithm's parameters from logged populations.

    The model is the first algorithm of CONFIG. POPULATIONS is a CSV file with the columns
    run, generation, genotype, count; run and count may be left out.
    """
    from maxent_eda.dynamics.commands import Options, fit_command

    click.echo(fit_command(Options(**shared), populations, loss, free or None))


@dynamics.command()
@config_argument
@_populations_argument
@click.option(
    "--permute", is_flag=True, help="Experts: the first algorithm, and it with any two loci swapped."
)
@click.option(
    "--subsets",
    type=click.IntRange(min=1),
    metavar="M",
    help="Experts: the first algorithm, fitted to each of M parts of the data.",
)
@_free_option
@output_option
@set_option
@overwrite_option
@quiet_option
def mix(populations: Path, permute: bool, subsets: int | None, free: tuple[str, ...], **shared: Any) -> None:
    """Find the blend of algorithms that explains logged populations.

    The experts are the algorithms of CONFIG, unless --permute or --subsets is given.
    POPULATIONS is a CSV file as for `fit`.
    """
    if permute and subsets:
        raise click.UsageError("Give --permute or --subsets, not both.")
    if free and not subsets:
        raise click.UsageError("--free applies only to --subsets; other experts are not fitted.")
    from maxent_eda.dynamics.commands import Options, mix_command

    click.echo(mix_command(Options(**shared), populations, permute, subsets, free or None))
