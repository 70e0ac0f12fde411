"""A user's own crossover, mutation and optimum, and what their class is given."""

import json
import pickle

import numpy as np
import pytest
from click.testing import CliRunner

import maxent_eda as me
from maxent_eda.cli.commands import check
from maxent_eda.config.loader import load_study
from maxent_eda.engine.loop import Loop, Setup
from tests.support import assert_drawn_from

pytestmark = pytest.mark.usefixtures("tables_only")

SOURCE = """
import pathlib, numpy as np

def cross(first, second, rng):
    return np.where(rng.random(first.shape) < 0.5, first, second)

def mutate(children, rng):
    rate = float((pathlib.Path(__file__).parent / "rate.txt").read_text())
    return children ^ (rng.random(children.shape) < rate)

def f(x, trial, bonus):
    return x.sum() + bonus * trial

def best(trial, n, bonus):
    return n + bonus * trial + int((pathlib.Path(__file__).parent / "extra.txt").read_text())

class Sampler:
    def __init__(self, n, rng, population=1):
        self.n, self.rng, self.population = n, rng, population
    def ask(self):
        return np.full((self.population, self.n), int(self.population >= 20))
    def tell(self, genomes, fitness):
        pass

class Heir(Sampler):
    def __init__(self, n, rng, **options):
        super().__init__(n, rng, **options)

class Planner(Sampler):
    def __init__(self, n, rng, trial=0, evaluations=0):
        self.row = np.arange(n) < trial + evaluations
    def ask(self):
        return self.row
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(SOURCE)
    (tmp_path / "rate.txt").write_text("0.1")
    (tmp_path / "extra.txt").write_text("0")
    return f"{tmp_path}/mine.py"


def study(algorithm, **keys):
    problem = {"type": "onemax", "n": 16}
    return {"trials": 3, "evaluations": 60, "problem": problem, "algorithms": {"it": algorithm}} | keys


def run(config, output=None, **options):
    return me.run(config, output, workers=1, quiet=True, **options)


def trials_run(config, folder, **options):
    run(config, folder, **options)
    return json.loads((folder / "run.json").read_text())["timings"]["trials_run"]


def test_a_crossover_gets_independent_parents_by_weight_at_its_rate():
    def join(first, second, rng):
        return np.stack([first[:, 0], second[:, 0], np.full(len(first), 2)], axis=1)

    settings = {"type": "ga", "crossover": join, "crossover_rate": 0.75, "mutation": 0, "population": 4000}
    optimizer = me.Optimizer(3, settings | {"selection": "proportional"}, alphabet=3)
    optimizer.tell([[0, 0, 0], [1, 1, 0]], [1, 3])
    children = pickle.loads(pickle.dumps(optimizer)).ask()
    kinds, counts = np.unique(children, axis=0, return_counts=True)
    assert kinds.tolist() == [[0, 0, 0], [0, 0, 2], [0, 1, 2], [1, 0, 2], [1, 1, 0], [1, 1, 2]]
    assert_drawn_from(counts, np.array([4, 3, 9, 9, 12, 27]) / 64)


@pytest.mark.parametrize("kind", ["ga", "maxent", "ea"])
def test_a_mutation_makes_the_children_and_is_repaired(kind):
    algorithm = {"type": kind, "mutation": lambda children, rng: np.ones_like(children)}
    assert me.maximize(sum, 40, evaluations=120, algorithm=algorithm).fitness == 40
    assert me.maximize(sum, 40, evaluations=120, algorithm=algorithm, ones=[0, 35]).fitness == 35


@pytest.mark.parametrize(
    ("mutation", "complaint"),
    [
        (lambda x, rng: None, r"must return one child for each row, .* \(4, 6\), but returned None"),
        (lambda x, rng: (x, x), r"but returned shape \(2, 4, 6\)"),
        (lambda x, rng: x[:2], r"but returned shape \(2, 6\)"),
        (
            lambda x, rng: x * 0 + 2,
            "wrong child: genome 0 is not a string of 6 0/1 values: it has 2 at locus 0",
        ),
        (lambda x, rng: x * 0 + 0.5, "it has 0.5 at locus 0"),
        (lambda x, rng: 1 / 0, "raised ZeroDivisionError.*test_own_ideas.py, line"),
    ],
)
def test_a_faulty_operator_is_named(mutation, complaint):
    with pytest.raises(me.RunError, match=f"trial 0: the mutation lambda .*{complaint}"):
        me.maximize(sum, 6, algorithm={"type": "ga", "population": 4, "mutation": mutation})


def test_stored_trials_follow_an_operator_and_never_feel_their_task(mine, tmp_path):
    config = study({"type": "ga", "population": 10, "crossover": f"{mine}:cross"}, mutation=f"{mine}:mutate")
    folder = tmp_path / "out"
    assert trials_run(config, folder, trials=1) == 1
    assert trials_run(config, folder) == 2
    genomes = me.load(folder).trials["best_genome"].tolist()
    assert genomes == run(config).trials["best_genome"].tolist() and len(set(genomes)) == 3
    assert trials_run(folder / "config.yaml", folder) == 0
    (tmp_path / "rate.txt").write_text("0.25")
    assert trials_run(config, folder) == 3
    (tmp_path / "mine.py").write_text(SOURCE.replace("0.5", "0.75"))
    assert trials_run(config, folder) == 3


def test_each_trial_has_its_optimum_which_is_followed(mine, tmp_path):
    problem = {"type": "python", "function": f"{mine}:f", "optimum": f"{mine}:best", "n": 4}
    config = study("rls", problem=problem | {"options": {"bonus": 10}}, stop_at_optimum=True)
    trials = run(config, tmp_path / "out").trials
    assert trials["optimum"].tolist() == trials["best_fitness"].tolist() == [4, 14, 24]
    assert (trials["evaluations"] < 60).all()
    (tmp_path / "extra.txt").write_text("100")
    assert run(config, tmp_path / "out").trials["optimum"].tolist() == [104, 114, 124]


def test_an_optimum_is_a_number_in_the_problems_direction():
    problem = {"type": "python", "function": np.sum, "n": 4, "direction": "minimize"}
    trials = run(
        study("rls", problem=problem | {"optimum": lambda trial: -trial if trial < 2 else None})
    ).trials
    assert np.array_equal(trials["gap"], [0, 1, np.nan], equal_nan=True)
    with pytest.raises(me.RunError, match=r"the optimum lambda must return a number, .* not 'four'"):
        run(study("rls", problem=problem | {"optimum": lambda: "four"}))


def test_a_class_gets_its_trial_and_budget_unless_they_are_options(mine):
    planner = {"type": "python", "class": f"{mine}:Planner"}
    assert run(study(planner, evaluations="n/4")).trials["best_fitness"].tolist() == [4, 5, 6]
    assert run(study(planner | {"options": {"evaluations": 1}})).trials["best_fitness"].tolist() == [1, 2, 3]


@pytest.mark.parametrize(("name", "again"), [("Planner", 3), ("Sampler", 0)])
def test_trials_from_before_a_class_got_its_budget_are_not_mixed_in(mine, tmp_path, monkeypatch, name, again):
    config = study({"type": "python", "class": f"{mine}:{name}"})
    with monkeypatch.context() as patch:
        patch.setattr("maxent_eda.study.tasks.stored_inputs", lambda inputs: {})  # as release 0.2.0 did
        run(config, tmp_path / "out")
    assert trials_run(config, tmp_path / "out") == again


def test_an_option_can_be_bisected(mine, tmp_path):
    algorithm = {"type": "python", "class": f"{mine}:Sampler", "tune": {"options.population": "bisect"}}
    config = study(algorithm, tuning={"trials": 2}, stop_at_optimum=True)
    tuning = run(config, tmp_path / "out").tuning
    assert tuning["settings"][tuning["chosen"]].tolist() == ['{"options.population": 20}']
    assert trials_run(tmp_path / "out/config.yaml", tmp_path / "out") == 0


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        (
            "class: mine.py:Sampler, options: {populaton: 5}",
            "no option 'populaton'; did you mean 'population'",
        ),
        ("class: mine.py:Sampler, tune: {options.size: [1, 2]}", "no option 'size'"),
        ("class: mine.py:Heir, options: {size: 5}", "Heir refuses its options: .* argument 'size'"),
        ("class: mine.py:cross", r"called as cross\(n, rng\): missing a required argument"),
        ("type: ga, crossover: mine.py:mutate", r"cannot be called as mutate\(first, second, rng\)"),
        ("type: ea, mutation: mine.py:absent", "defines no absent"),
    ],
)
def test_code_is_checked_before_the_first_trial(mine, tmp_path, settings, complaint):
    path = tmp_path / "study.yaml"
    first = "ga: {tune: {population: [4, 8]}}"
    path.write_text(f"problem: {{type: onemax, n: 8}}\nalgorithms: {{{first}, python: {{{settings}}}}}")
    with pytest.raises(me.InputError, match=f"python: .*{complaint}") as caught:
        run(path, tmp_path / "out")
    assert not list(tmp_path.rglob("*.npz"))
    assert str(CliRunner().invoke(check, [str(path)]).exception) == str(caught.value)


def checked_with_optimum(mine, tmp_path, optimum):
    problem = {"type": "python", "function": f"{mine}:f", "optimum": optimum, "n": 4, "options": {"bonus": 1}}
    path = tmp_path / "study.yaml"
    path.write_text(json.dumps(study("rls", problem=problem)))
    return CliRunner().invoke(check, [str(path)])


@pytest.mark.parametrize(
    ("name", "complaint"), [("bset", "defines no bset"), ("f", "missing a required argument: 'x'")]
)
def test_check_finds_a_mistake_in_the_optimum(mine, tmp_path, name, complaint):
    error = checked_with_optimum(mine, tmp_path, f"{mine}:{name}").exception
    assert isinstance(error, me.InputError)
    assert str(error).startswith("optimum: ") and complaint in str(error)


def test_check_does_not_call_the_optimum_or_import_an_objective_without_one(mine, tmp_path):
    (tmp_path / "extra.txt").unlink()
    assert checked_with_optimum(mine, tmp_path, f"{mine}:best").exit_code == 0
    (tmp_path / "mine.py").write_text("raise ImportError")
    assert checked_with_optimum(mine, tmp_path, 4).exit_code == 0


class Counter:
    def __init__(self, n, rng, trial):
        self.n, self.step, self.unknown = n, 1 + trial, None

    def ask(self):
        self.count = None
        return np.zeros((4, self.n), int)

    def tell(self, genomes, fitness):
        self.told = getattr(self, "told", 0) + len(fitness)
        self.count = np.int64(self.told * self.step)


def test_attributes_are_recorded_after_each_tell(tmp_path):
    algorithms = {"it": {"type": "python", "class": Counter}, "ga": {"population": 4}}
    config = study(None, algorithms=algorithms, evaluations=1000, record=["count", "entropy", "unknown"])
    curves = run(config, tmp_path).curves
    assert list(curves)[-4:] == ["population_mean", "entropy_mean", "count_mean", "unknown_mean"]
    is_it = curves["algorithm"] == "it"
    told = 4 * np.ceil(curves["evaluations"][is_it] / 4)
    assert curves["count_mean"][is_it][:-1].tolist() == (2 * told[:-1]).tolist()  # The steps are 1, 2 and 3.
    assert np.isnan(curves["count_mean"][~is_it]).all() and np.isnan(curves["unknown_mean"]).all()
    assert me.load(tmp_path, budget=500, only="it").curves["count_mean"][-1] == 1000
    assert run(config, tmp_path, record=["step"]).curves["step_mean"][0] == 2


@pytest.mark.parametrize(
    ("kind", "name", "complaint"),
    [
        (Counter, "cuont", "record: no class has the attribute cuont"),
        (Counter, "ask", "Counter.ask must be a number for `record`"),
        (Counter, "population", "give the attribute another name"),
        (None, "entrpy", "did you mean 'entropy'"),
    ],
)
def test_what_cannot_be_recorded_is_refused(kind, name, complaint):
    with pytest.raises((me.InputError, me.RunError), match=complaint):
        run(study({"type": "python", "class": kind} if kind else "ga", record=[name]))


class Restless:
    """It asks in many forms and sizes, and spoils what it is told."""

    def __init__(self, n, rng, alphabet, fault=None):
        self.rng, self.alphabet, self.fault = rng, alphabet, fault
        self.best, self.value, self.told = np.zeros(n, np.int64), -np.inf, 0

    def ask(self):
        rows = np.tile(self.best, (1 + self.told // 150 % 3, 1))
        rows[:, self.rng.integers(len(self.best))] = self.rng.integers(0, self.alphabet, len(rows))
        if self.fault and self.told == 9:
            rows[0, -1] = self.fault
        return [rows, rows.tolist(), rows.astype(np.uint8), rows.astype(float)][self.told // 20 % 4]

    def tell(self, genomes, fitness):
        assert genomes.dtype == np.int64
        if fitness.max() >= self.value:
            self.best, self.value = genomes[fitness.argmax()], fitness.max()
        fitness[:] = 0
        self.told += 1


def shaky(x, rng):
    return x.sum() + rng.random()


@pytest.mark.parametrize(
    "problem",
    [
        {"type": "nk", "k": 2},
        {"type": "nk", "k": 2, "alphabet": 3},
        {"type": "nk", "k": 2, "noise": 0.01},
        {"type": "nk", "k": 2, "ones": [30, 36]},
        {"type": "python", "function": "numpy:sum", "ones": 9},
        {"type": "python", "function": "numpy:sum", "optimum": 20},
        {"type": "python", "function": f"{__file__}:shaky", "direction": "minimize"},
    ],
)
def test_a_class_gives_the_same_trial_on_the_tape_as_off_it(problem):
    problem = problem | {"n": 70}
    (point,) = load_study(study({"type": "python", "class": f"{__file__}:Restless"}, problem=problem)).points

    def trial(watch, attributes=(), **options):
        settings = point.algorithms["it"].model_copy(update={"options": options})
        loop = Loop(Setup(point.problem, settings.start, 1, 1000, True, attributes=attributes), np.array([0]))
        loop.watch = watch
        return loop.run().columns()

    np.testing.assert_equal(trial(None), trial(lambda *_: None))
    np.testing.assert_equal(trial(None, ("told",)), trial(lambda *_: None, ("told",)))
    for letter in (point.problem.alphabet, -1):
        with pytest.raises(me.RunError, match=rf"Restless.ask\(\): .* it has {letter} at locus 69"):
            trial(None, fault=letter)
