"""Compares `maximize` with other optimisers at 100 evaluations, on seventeen tasks.

    python -m experiments.small_budgets --methods gibbs tpe --tasks base tuning --files FOLDER

Each method's runs are kept in results/small-budgets/runs/, and only those of the chosen methods on the chosen
tasks are replaced. The tables and the figure are then made from all the stored runs; `--methods` with no name
does only that. methods.py gives the rivals' settings, and base_tasks.py says which files FOLDER must hold.
The rivals need `pip install ".[rivals]"`. Set OMP_NUM_THREADS=1, or idle threads add to their CPU time.
"""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import process_time

from experiments.small_budgets import base_tasks, held_out_tasks, tuning_tasks
from experiments.small_budgets.methods import METHODS
from experiments.small_budgets.run import Run
from experiments.small_budgets.summary import CHECKPOINTS, rounded, store_runs, summarise
from experiments.small_budgets.task import Task

FIRST_SEED = 2000
SEEDS = 20
FEWER_SEEDS = {"smac": 2, "optuna-gp": 2}  # Their runs cost up to minutes each.
GROUPS = {
    "base": [*base_tasks.FILE_TASKS, *base_tasks.TASKS],
    "tuning": list(tuning_tasks.TASKS),
    "held-out": list(held_out_tasks.TASKS),
}
NAMES = [name for group in GROUPS.values() for name in group]


def builders(names: list[str], folder: Path | None) -> dict[str, Callable[[int], Task]]:
    """Return the function that builds each named task for a seed. Skip those whose files are not given."""
    available = base_tasks.TASKS | tuning_tasks.TASKS | held_out_tasks.TASKS
    if folder:
        available |= {name: partial(build, folder=folder) for name, build in base_tasks.FILE_TASKS.items()}
    for name in names:
        if name not in available:
            print(f"Skipping {name}, which needs --files.")
    return {name: available[name] for name in names if name in available}


def measure(method: str, task: Task, seed: int) -> list[float]:
    """Return a run's evaluations, its best value at each checkpoint, and its own CPU seconds."""
    run = Run(task, CHECKPOINTS[-1])
    began = process_time()
    METHODS[method](run, seed)
    seconds = process_time() - began - run.objective_seconds
    bests = [rounded(max(run.values[:checkpoint])) for checkpoint in CHECKPOINTS]
    return [len(run.values), *bests, round(seconds, 3)]


def compare(method: str, tasks: dict[str, Callable[[int], Task]], count: int) -> None:
    """Run the method on each task with `count` seeds, and store the runs."""
    METHODS[method](Run(base_tasks.controller(0), 15), 0)  # so that no timed run pays for imports
    seeds = range(FIRST_SEED, FIRST_SEED + count)
    for name, build in tasks.items():
        print(f"{method} on {name}", flush=True)
        store_runs(method, name, [[name, seed, *measure(method, build(seed), seed)] for seed in seeds])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--methods", nargs="*", choices=METHODS, default=list(METHODS))
    parser.add_argument(
        "--tasks",
        nargs="+",
        choices=[*GROUPS, *NAMES],
        default=NAMES,
        metavar="TASK",
        help=f"names of tasks, or of the groups {', '.join(GROUPS)}",
    )
    parser.add_argument("--seeds", type=int, help=f"how many: by default {SEEDS}, but {FEWER_SEEDS}")
    parser.add_argument("--files", type=Path, metavar="FOLDER", help="the data of two of the tasks")
    arguments = parser.parse_args()
    names = [name for chosen in arguments.tasks for name in GROUPS.get(chosen, [chosen])]
    for method in arguments.methods:
        compare(method, builders(names, arguments.files), arguments.seeds or FEWER_SEEDS.get(method, SEEDS))
    for verdict in summarise(NAMES, list(METHODS)):
        if verdict.task in names:
            print(
                f"{verdict.task}: gibbs at {verdict.evaluations} is {verdict.gibbs_is}, "
                f"against {verdict.rival} at {verdict.rival_evaluations}: "
                f"{verdict.difference:+.3g} ± {verdict.error:.2g}"
            )


if __name__ == "__main__":
    main()
