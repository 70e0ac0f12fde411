"""The methods. Each spends a run's budget, given a seed.

Each is told which parameters are ordered. `gibbs` gets the task's `feasible`, and the rivals its `repair`.

A rival has one setting for all tasks. It was chosen on the base and tuning tasks with seeds 1 to 3, for TPE
and Nevergrad by the mean rank of the best value after 50 and 100 evaluations. So few seeds show only large
differences.

- TPE (Optuna 5.1.0) keeps its defaults: multivariate, 10 start-up trials and 24 candidates. With 5 or 20
  start-up trials, or 100 candidates, it did no better. With `multivariate=False` it did worse, at six times
  the cost.
- Nevergrad (1.0.12) uses `DiscreteLenglerOnePlusOne`. It ranked above `DoubleFastGADiscreteOnePlusOne`,
  `DiscreteOnePlusOne`, `LognormalDiscreteOnePlusOne`, `NgIohTuned` and `PortfolioDiscreteOnePlusOne`. It
  begins at the middle value of each parameter, unless the task has a start.
- SMAC (2.4.1) uses its hyperparameter facade. The initial design has 10 points in place of a quarter of the
  budget, and the forest is refitted after 2 evaluations in place of 8. To pay for that, the search for a
  proposal has 500 challengers and 3 climbs in place of 10,000 and 10. One run on each of five base tasks was
  better than the mean of six runs with the defaults.
- Optuna's GP (5.1.0) is told that the objective is deterministic. It costs too much to try other settings.
"""

import warnings
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

import maxent_eda as me
from experiments.small_budgets.run import Run
from experiments.small_budgets.task import Crash, Ints, Task


def names_of(task: Task) -> list[str]:
    """Return a name for each parameter. They are in alphabetical order, since some rivals sort them."""
    return [f"x{i:02}" for i in range(len(task.sizes))]


def gibbs(run: Run, seed: int) -> None:
    task = run.task
    # Numbers are ordered, and text is not.
    space = {
        name: [value if i in task.ordered else f"option {value}" for value in range(task.sizes[i])]
        for i, name in enumerate(names_of(task))
    }

    def string(parameters: dict[str, Any]) -> Ints:
        return np.array([values.index(parameters[name]) for name, values in space.items()])

    def f(parameters: dict[str, Any]) -> float:
        value = run.evaluate(string(parameters))
        if value == -np.inf:
            raise Crash
        return value

    known = {}
    if task.feasible:
        known["feasible"] = lambda parameters: bool(task.feasible(string(parameters)))
    if task.start is not None:
        known["initial"] = [{name: space[name][i] for name, i in zip(space, task.start, strict=True)}]
    me.maximize(f, space=space, evaluations=run.budget, seed=seed, catch=Crash, noisy=False, **known)


def random_search(run: Run, seed: int) -> None:
    rng = np.random.default_rng(seed)
    if run.task.start is not None:
        run.repaired_value(run.task.start.tolist())
    for _ in run.turns(per_evaluation=10):
        run.repaired_value(rng.integers(run.task.sizes).tolist())


def optuna_search(run: Run, sampler_name: str, **settings: Any) -> None:
    import optuna
    from optuna.distributions import CategoricalDistribution, IntDistribution

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    task = run.task
    space = {}
    for i, name in enumerate(names_of(task)):
        if i in task.ordered:
            space[name] = IntDistribution(0, task.sizes[i] - 1)
        else:
            space[name] = CategoricalDistribution(range(task.sizes[i]))
    with warnings.catch_warnings(action="ignore"):  # of experimental settings, and of infinite values
        sampler = getattr(optuna.samplers, sampler_name)(**settings)
        study = optuna.create_study(sampler=sampler, direction="maximize")
        if task.start is not None:
            study.enqueue_trial(dict(zip(space, task.start.tolist(), strict=True)))
        for _ in run.turns(per_evaluation=3):
            trial = study.ask(space)
            parameters = trial.params
            # A crash is told as −∞, because the samplers learn nothing from a trial that is marked as failed.
            study.tell(trial, run.repaired_value([parameters[name] for name in space]))


def tpe(run: Run, seed: int) -> None:
    optuna_search(run, "TPESampler", seed=seed)


def optuna_gp(run: Run, seed: int) -> None:
    optuna_search(run, "GPSampler", seed=seed, deterministic_objective=True)


def smac(run: Run, seed: int) -> None:
    from ConfigSpace import Categorical, Configuration, ConfigurationSpace, Integer
    from smac import HyperparameterOptimizationFacade as Facade
    from smac import Scenario
    from smac.model.random_forest import RandomForest
    from smac.runhistory import TrialInfo, TrialValue

    design = 10  # the number of evaluations before the first model
    task = run.task
    names = names_of(task)
    space = ConfigurationSpace(seed=seed)
    for i, name in enumerate(names):
        if i in task.ordered:
            space.add(Integer(name, (0, task.sizes[i] - 1)))
        else:
            space.add(Categorical(name, range(task.sizes[i])))
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        scenario = Scenario(
            space, output_directory=Path(folder), deterministic=True, n_trials=3 * run.budget, seed=seed
        )
        # This is the facade's own forest, but on one thread and with no room for leaves that it cannot have.
        forest = RandomForest(
            space,
            log_y=True,
            n_trees=10,
            ratio_features=1.0,
            min_samples_split=2,
            min_samples_leaf=1,
            max_leaf_nodes=scenario.n_trials,
            n_jobs=1,
            seed=seed,
        )
        optimizer = Facade(
            scenario,
            lambda config, seed=0: 0.0,  # It is never called, since we ask and tell.
            model=forest,
            initial_design=Facade.get_initial_design(scenario, n_configs=design),
            config_selector=Facade.get_config_selector(scenario, retrain_after=2),
            acquisition_maximizer=Facade.get_acquisition_maximizer(
                scenario, challengers=500, local_search_iterations=3
            ),
            logging_level=False,
        )
        untold = []
        for turn in run.turns(per_evaluation=3):
            if turn == 0 and task.start is not None:
                start = Configuration(space, dict(zip(names, task.start.tolist(), strict=True)))
                trial = TrialInfo(start, seed=0)
            else:
                trial = optimizer.ask()
            untold.append((trial, run.repaired_value([trial.config[name] for name in names])))
            # Its model cannot take an infinite cost. So a crash counts as the worst value so far, and nothing
            # is told until the initial design has shown what a bad value is.
            successes = [value for value in run.values if value > -np.inf]
            if turn + 1 >= design and successes:
                for trial, value in untold:
                    optimizer.tell(trial, TrialValue(cost=-max(value, min(successes))), save=False)
                untold.clear()


def nevergrad(run: Run, seed: int) -> None:
    import nevergrad as ng

    task = run.task
    # Parameters of one kind share a choice, which is many times faster than a choice for each.
    kinds = defaultdict(list)
    for i, size in enumerate(task.sizes):
        kinds[size, i in task.ordered].append(i)
    choices = [
        ng.p.TransitionChoice(size, repetitions=len(members), ordered=is_ordered)
        for (size, is_ordered), members in kinds.items()
    ]
    positions = np.argsort(np.concatenate(list(kinds.values())))
    space = ng.p.Tuple(*choices)
    space.random_state.seed(seed)
    np.random.seed(seed)  # Some of its optimisers draw from the global generator.
    if task.start is not None:
        space.value = tuple(tuple(task.start[members].tolist()) for members in kinds.values())
    with warnings.catch_warnings(action="ignore"):  # of infinite values, and of asking beyond the budget
        optimizer = ng.optimizers.DiscreteLenglerOnePlusOne(space, budget=run.budget)
        if task.start is not None:
            optimizer.suggest(space.value)
        for _ in run.turns(per_evaluation=10):
            candidate = optimizer.ask()
            proposal = np.concatenate(candidate.value)[positions]
            optimizer.tell(candidate, -run.repaired_value(proposal.tolist()))


METHODS = {
    "gibbs": gibbs,
    "random": random_search,
    "nevergrad": nevergrad,
    "tpe": tpe,
    "smac": smac,
    "optuna-gp": optuna_gp,
}
