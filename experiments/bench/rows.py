"""What the table measures."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from experiments.bench import interfaces, own_code
from experiments.bench.interfaces import EVALUATIONS, Work


class Row(NamedTuple):
    algorithm: str
    case: str
    interface: str
    work: Callable[[int], Work]  # takes an amount, from 1
    weight: int = 1  # It gets so many times the usual time.

    @property
    def name(self):
        return f"{self.algorithm}: {self.case} ({self.interface})"


def nk(n=64, k=3, **settings):
    return {"type": "nk", "n": n, "k": k, **settings}


def traps(n):
    return {"type": "trap", "n": n, "size": 5}


ALGORITHMS = (
    *("ga", "maxent", "random", "ea", "rls", "lambda-lambda", "hill-climber", "annealing"),
    *("umda", "pbil", "cga", "ecga", "hboa", "gomea", "p3", "gibbs"),
)
BINARY = ("lambda-lambda", "cga", "ecga", "hboa")
WITH_POPULATION = ("ga", "maxent", "umda", "pbil", "cga", "ecga", "hboa", "gomea")
GIBBS_EVALUATIONS = 100  # It is meant for objectives that cost far more than it does.
PEERS = ("JAX", "NumPy", "DEAP", "pymoo")

FIGURE_1 = "NK, n=64"
LONG_TRIAL = "NK, one long trial"
# Every algorithm runs each of these configs that it can. NK has n=64 and k=3 unless stated.
CASES = {
    FIGURE_1: {"problem": nk()},
    "NK, n=20": {"problem": nk(20)},
    "NK, n=640": {"problem": nk(640)},
    "NK, population 20": {"problem": nk(), "population": 20},
    "NK, population 1,000": {"problem": nk(), "population": 1000},
    LONG_TRIAL: {"problem": nk(), "trials": 1},
    "NK, 4 letters": {"problem": nk(alphabet=4)},
    "NK, 16 ones": {"problem": nk(ones=16)},
    "NK, shuffled": {"problem": nk(shuffle=True)},
    "MAX-SAT, n=50": {"problem": {"type": "maxsat", "n": 50}},
    "traps, n=100": {"problem": traps(100)},
    "LABS, n=40": {"problem": {"type": "labs", "n": 40}},
    "ioh's OneMax": {"problem": {"type": "ioh", "id": 1, "n": 64}},
    "Python": {"problem": {"type": "python", "function": f"{own_code.__file__}:linear", "n": 64}},
}

VARIANTS = {
    "ga, tournament": {"type": "ga", "selection": {"type": "tournament", "size": 2}},
    "ga, strong": {
        "type": "ga",
        "selection": {"type": "tournament", "size": 2},
        "survival": "plus",
        "unique": True,
    },
    "maxent, order 3": {"type": "maxent", "order": 3},
    "maxent, order 4": {"type": "maxent", "order": 4},
    "maxent, ring of order 2": {"type": "maxent", "order": 2, "wrap": True},
    "maxent, ring of order 4": {"type": "maxent", "order": 4, "wrap": True},
    "maxent, learned cliques": {"type": "maxent", "cliques": "learned"},
}
TO_OPTIMUM = {"evaluations": 10**7, "stop_at_optimum": True}
TRAPS_SOLVED = "traps, n=100, to the optimum"
HIFF_SOLVED = "HIFF, n=128, to the optimum"


def _config(settings, case):
    evaluations = GIBBS_EVALUATIONS if settings["type"] == "gibbs" else EVALUATIONS
    config = {"algorithms": {"it": settings}, "evaluations": evaluations} | case
    if population := config.pop("population", None):
        config["algorithms"] = {"it": settings | {"population": population}}
    return config


def _study(algorithm, name, case=None, settings=None, weight=1):
    config = _config(settings or {"type": algorithm}, case or CASES[name])
    return Row(algorithm, name, "me.run", partial(interfaces.study, config), weight)


def _of_algorithm(algorithm):
    for name, case in CASES.items():
        lacks_population = "population" in case and algorithm not in WITH_POPULATION
        if not lacks_population and not ("alphabet" in case["problem"] and algorithm in BINARY):
            yield _study(algorithm, name, weight=5 if name == FIGURE_1 and algorithm in ALGORITHMS[:2] else 1)
    config = _config({"type": algorithm}, CASES[FIGURE_1])
    search = algorithm, config["evaluations"]
    yield Row(algorithm, "Python", "maximize", partial(interfaces.maximize, *search, {}))
    yield Row(
        algorithm,
        "Python, vectorized",
        "maximize",
        partial(interfaces.maximize, *search, {"vectorized": True}),
    )
    yield Row(algorithm, "Python, vectorized", "Optimizer", partial(interfaces.optimizer, *search, {}))
    trials = 1 if algorithm == "gibbs" else 20
    yield Row(algorithm, "NK, a short study", "CLI", lambda _: interfaces.command(config, trials))


def _with_own_code():
    walk = {"type": "python", "class": f"{own_code.__file__}:Walk"}
    for case in (FIGURE_1, LONG_TRIAL, "NK, n=640", "NK, 16 ones", "ioh's OneMax", "Python"):
        yield _study("a user's class", case, settings=walk, weight=3)
    crossing = {"type": "ga", "crossover": f"{own_code.__file__}:uniform_crossover"}
    for case in (FIGURE_1, "NK, n=640"):
        yield _study("ga, a user's crossover", case, settings=crossing)
    for algorithm in ("ga", "maxent", "ea"):
        yield Row(algorithm, "12 parameters", "maximize", partial(interfaces.maximize_parameters, algorithm))
        feasible = partial(interfaces.maximize, algorithm, 1000, {"feasible": own_code.is_light})
        yield Row(algorithm, "Python, feasible", "maximize", feasible)
    for calls in (100, 600, 3000):
        work = partial(interfaces.logged, interfaces.optimizer, "ea", calls)
        yield Row("ea", f"a log of {calls:,} calls", "Optimizer", work)
    yield Row(
        "ea", "a log of 3,000 calls", "maximize", partial(interfaces.logged, interfaces.maximize, "ea", 3000)
    )
    yield Row("imported", "a row of a CSV file", "me.run", partial(interfaces.imported, "csv"))
    yield Row("imported", "a row of IOHprofiler's logs", "me.run", partial(interfaces.imported, "ioh"))


def all_rows():
    for algorithm in ALGORITHMS:
        yield from _of_algorithm(algorithm)
    yield from _with_own_code()
    for name, settings in VARIANTS.items():
        yield _study(name, FIGURE_1, settings=settings, weight=2)
    yield _study(
        "maxent, the problem's cliques", "NK, shuffled", None, {"type": "maxent", "cliques": "problem"}, 2
    )
    yield _study("ga", "NK, k=5", {"problem": nk(k=5)}, weight=2)
    yield _study("ga", "NK, random neighbours", {"problem": nk(neighbours="random")}, weight=2)
    yield _study("ga", "NK, k=2, random neighbours", {"problem": nk(k=2, neighbours="random")}, weight=2)
    yield _study("maxent, order 3", "NK, 16 ones", settings=VARIANTS["maxent, order 3"])
    for algorithm in ("maxent", "umda"):
        yield _study(algorithm, "NK, n=200, 5 to 40 ones", {"problem": nk(200, ones=[5, 40])})
    for algorithm in ("ga", "maxent"):
        yield _study(algorithm, "NK, n=6,400", {"problem": nk(6400)})
        large = {"problem": nk(), "population": 10_000, "evaluations": 500_000}
        yield _study(algorithm, "NK, population 10,000", large)
    for peer in PEERS:
        yield Row(
            f"{peer}'s GA", FIGURE_1, "peer", partial(interfaces.peer_ga, peer), 25 if peer == "pymoo" else 8
        )
    for name, problem, *theirs in (
        (TRAPS_SOLVED, traps(100), "DeceptiveTrapFunctionBBO", 100, {"trap_size": 5}),
        (HIFF_SOLVED, {"type": "hiff", "n": 128}, "HierarchicalIfAndOnlyIfFunctionBBO", 128, {}),
    ):
        for algorithm in ("p3", "gomea"):
            yield _study(algorithm, name, {"problem": problem} | TO_OPTIMUM, weight=2)
        yield Row("the gomea package", name, "peer", partial(interfaces.gomea_package, *theirs), 2)
