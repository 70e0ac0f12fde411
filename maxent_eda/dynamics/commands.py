"""This module runs `dynamics simulate`, `fit` and `mix`. Each writes its folder and returns its summary."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.config.bundled import find_config
from maxent_eda.config.writer import config_text
from maxent_eda.core.errors import InputError, notices
from maxent_eda.core.files import safe_names, write_text
from maxent_eda.core.names import STORE
from maxent_eda.core.progress import progress
from maxent_eda.dynamics import figures, verdicts
from maxent_eda.dynamics.experiment import Experiment
from maxent_eda.dynamics.experts import Expert, Mixing, hold_out, mix, permuted_experts, subset_experts
from maxent_eda.dynamics.fitting import fit, fitted_map
from maxent_eda.dynamics.folder import DynamicsFolder
from maxent_eda.dynamics.genotypes import genotype_names
from maxent_eda.dynamics.loss import LossName
from maxent_eda.dynamics.mixtures import KINDS
from maxent_eda.dynamics.passes import counting_passes, row_chunks
from maxent_eda.dynamics.populations import Transitions
from maxent_eda.dynamics.reader import read_populations
from maxent_eda.dynamics.vose import GenotypeMap
from maxent_eda.problems.fitness_values import signed
from maxent_eda.report.csvfile import write_columns, write_csv
from maxent_eda.report.unlisted import DYNAMICS_RECORD
from maxent_eda.stats.units import safe_unit

MAX_PATH_ROWS = 2**26  # generations × genotypes in one expected.csv

_FIGURES = ("figure.png", "figure.pdf")
_ROWS_AT_ONCE = 2**16


@dataclass(frozen=True)
class Options:
    """These are the options that the three commands have in common."""

    config: str
    overrides: Sequence[str]
    output: Path | None
    overwrite: bool
    quiet: bool


def simulate_command(options: Options) -> str:
    """Run each algorithm of the config beside its infinite population, and return a summary to print.

    The output folder gets each algorithm's populations.csv and expected.csv, and a figure.
    """
    experiment = Experiment(options.config, options.overrides)
    for label in experiment.labels:
        _check_path_rows(experiment, label)
    taken = (*_FIGURES, DYNAMICS_RECORD, STORE)
    names = dict(zip(experiment.labels, safe_names(experiment.labels, taken), strict=True))
    files = [f"{name}/{file}" for name in names.values() for file in ("populations.csv", "expected.csv")]
    folder = _checked_folder("simulate", experiment, options, files, {})
    if experiment.point.stop_at_optimum:
        notices.warning("A simulation ignores `stop_at_optimum`: every run has all its generations.")
    models = {label: experiment.map(label) for label in names}
    for model in models.values():
        model.select(np.ones((1, len(model.fitness))))  # This refuses unsuitable fitness before any run.
    with folder.writing() as path:
        simulated = {
            label: _simulate(experiment, label, models[label], path / name, options.quiet)
            for label, name in names.items()
        }
        figures.draw_simulation(simulated, path / "figure")
    return verdicts.simulation_text(simulated)


def _check_path_rows(experiment: Experiment, label: str) -> None:
    """Raise InputError if the expected.csv of the algorithm `label` would have over MAX_PATH_ROWS rows."""
    generations = experiment.generations(label)
    most = MAX_PATH_ROWS >> experiment.loci
    if generations > most:
        raise InputError(
            f"algorithms.{label}: expected.csv has a row for each generation and genotype, and is limited to "
            f"{MAX_PATH_ROWS:,} rows. At n = {experiment.loci} that is {most:,} generations, but "
            f"evaluations / population is {generations:,}; lower `evaluations`"
        )


def _simulate(
    experiment: Experiment, label: str, model: GenotypeMap, folder: Path, quiet: bool
) -> figures.Trajectories:
    """Run the algorithm `label`, and iterate `model`, its exact map for an infinite population.

    Return the mean fitness and the share of optima by generation, for both. `folder` must not exist yet; it
    is made, and gets populations.csv and expected.csv. `quiet` hides the progress bars.
    """
    runs = experiment.study.trials
    generations = experiment.generations(label)
    size = experiment.settings(label).population
    minimize = experiment.point.problem.minimize
    measures = np.column_stack([signed(model.fitness, minimize), experiment.optimal])
    with progress("runs", runs, quiet) as advance:
        populations = experiment.simulate(label, advance)
    folder.mkdir()
    populations.write(folder / "populations.csv")
    infinite: list[Floats] = []

    def rows() -> Iterator[tuple[Any, ...]]:
        """Yield the columns of expected.csv in parts, and append each generation's measures to `infinite`."""
        for generation, x in enumerate(model.path(generations)):
            present = np.flatnonzero(x)
            infinite.append(x[present] @ measures[present])
            for part in row_chunks(len(x), _ROWS_AT_ONCE):
                yield generation, genotype_names(np.arange(part.start, part.stop), model.loci), x[part]
            advance(1)

    with progress("generations", generations, quiet) as advance:
        write_columns(folder / "expected.csv", ("generation", "genotype", "probability"), rows())
    unit = safe_unit(measures)
    finite = (populations.counts @ (measures / unit) / size * unit).reshape(runs, generations, 2)
    return figures.Trajectories(size, finite, np.array(infinite))


def fit_command(options: Options, populations: Path, loss: LossName, free: Collection[str] | None) -> str:
    """Fit the config's first algorithm to the file `populations`, and return the verdict to print.

    `loss` is "kl" or "squared". `free` names the parameters to estimate, out of "mutation", "crossover_rate",
    "selection" and "fitness"; None means the rates. The output folder gets the estimates, the calibration
    table, the verdict and a figure.
    """
    experiment = Experiment(options.config, options.overrides)
    files = ("fit.csv", "calibration.csv", "verdict.txt")
    data = _read_transitions(populations, experiment.loci)
    choices = {"populations": data.digest(), "loss": loss, "free": sorted(set(free or ()))}
    folder = _checked_folder("fit", experiment, options, files, choices, populations)
    with counting_passes(options.quiet):
        result = fit(experiment.map(), data, free, loss)
        goodness = result.goodness(experiment.point.seed)
    text = verdicts.fit_text(result, goodness, experiment.labels[0])
    with folder.writing() as path:
        rows = ((name, found.value, found.low, found.high) for name, found in result.estimates.items())
        write_csv(path / "fit.csv", ("parameter", "estimate", "ci_low", "ci_high"), rows)
        columns = ("probability", "observed", "expected", "range_low", "range_high")
        write_csv(path / "calibration.csv", columns, goodness.calibration.tolist())
        write_text(path / "verdict.txt", text + "\n")
        figures.draw_fit(result, goodness, path / "figure")
    return text


def mix_command(
    options: Options, populations: Path, permute: bool, subsets: int | None, free: Collection[str] | None
) -> str:
    """Explain the file `populations` by mixtures of experts, and return the verdict to print.

    The experts, which predict each next generation, are by default the config's algorithms. With `subsets`
    they are the first algorithm, fitted to each of that many parts of the data; `free` names the parameters
    to fit, and None means the rates. Otherwise, with `permute`, they are that algorithm as it is and with
    each pair of loci swapped. The output folder gets the weights, the losses, the verdict and a figure.
    """
    experiment = Experiment(options.config, options.overrides)
    if not (permute or subsets) and len(experiment.labels) == 1:
        notices.warning(
            "The config has one algorithm, so there is nothing to mix; try --permute or --subsets."
        )
    data = _read_transitions(populations, experiment.loci)
    choices = {
        "populations": data.digest(),
        "permute": permute,
        "subsets": subsets,
        "free": sorted(set(free or ())),
    }
    files = ("weights.csv", "losses.csv", "verdict.txt")
    folder = _checked_folder("mix", experiment, options, files, choices, populations)
    model = experiment.map()
    training, held_out = hold_out(data, experiment.point.seed)
    experts: dict[str, Expert]
    rivals = {}
    with counting_passes(options.quiet):
        if subsets:
            experts = dict(subset_experts(model, training, subsets, free))
            rivals["one fit to all subsets"] = fitted_map(model, training, free)
        elif permute:
            experts = permuted_experts(model)
        else:
            experts = {label: experiment.map(label) for label in experiment.labels}
        mixing = mix(experts, training, held_out, rivals)
    text = verdicts.mixing_text(mixing, training, held_out)
    with folder.writing() as path:
        _write_mixing(path, mixing)
        write_text(path / "verdict.txt", text + "\n")
        figures.draw_mixing(mixing, path / "figure")
    return text


def _write_mixing(path: Path, mixing: Mixing) -> None:
    """Write weights.csv and losses.csv into the folder `path`."""
    weights = [
        (kind, expert, weight)
        for kind in KINDS
        for expert, weight in zip(mixing.experts, mixing.fits[kind].weights, strict=True)
    ]
    write_csv(path / "weights.csv", ("mixture", "expert", "weight"), weights)
    losses = [(kind, "", *astuple(score)) for kind, score in mixing.mixtures.items()]
    alone = [("none", label, *astuple(score)) for label, score in mixing.alone.items()]
    columns = ("mixture", "expert", "training_loss", "held_out_loss", "excess", "ci_low", "ci_high")
    write_csv(path / "losses.csv", columns, [*losses, *alone])


def _read_transitions(path: Path, loci: int) -> Transitions:
    """Return the pairs of consecutive generations in the CSV file `path`, and tell the user how many.

    Its genotypes have `loci` bits. Raise InputError if the file is damaged or holds no such pair.
    """
    populations = read_populations(path, loci)
    try:
        data = populations.transitions()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    notices.info(f"Runs read: {len(set(populations.runs)):,}; transitions: {len(data):,}.")
    return data


def _checked_folder(
    command: str,
    experiment: Experiment,
    options: Options,
    files: Sequence[str],
    choices: dict[str, Any],
    *inputs: Path,
) -> DynamicsFolder:
    """Return the output folder, without writing to it, or raise InputError if it may not be written.

    `command` is "simulate", "fit" or "mix". `files` are the names that the folder will get besides the
    figure. `choices` is JSON data with whatever decides the results besides the config, and goes into the
    folder's record. `inputs` are files that must not be replaced.
    """
    path = options.output or Path("results", f"{experiment.study.name}-{command}")
    request = {
        "command": command,
        "config": config_text(experiment.study, path).splitlines(),
        "problem files": experiment.point.problem.file_hashes,
        **choices,
    }
    read = [find_config(options.config), *inputs]
    folder = DynamicsFolder(path, request, [*files, *_FIGURES], options.overwrite, read)
    folder.check()
    return folder
