"""Nine tasks: models of real jobs, and the benchmarks of combinatorial Bayesian optimisation.

Each function builds a task for a seed. Those in `FILE_TASKS` also take a folder, with other people's files:

- `edbo/direct_arylation.csv` is `experiments/data/direct_arylation/experiment_index.csv` of
  github.com/b-shields/edbo.
- `combo/frb-frb10-6-4.wcnf` is in `COMBO/experiments/MaxSAT/maxsat2018_data/` of github.com/QUVA-Lab/COMBO.
"""

import csv
import lzma
from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from experiments.small_budgets.task import Floats, Ints, Task


def flipped(f: Callable[[Ints], float], n: int, seed: int) -> Task:
    """Return a task on n bits with its optimum moved, so that no method gains from starting at zeros."""
    mask = np.random.default_rng([1, seed]).integers(0, 2, n)
    return Task(lambda x: f(x ^ mask), [2] * n)


def arylation(seed: int, folder: Path) -> Task:
    """Return the yield of a reaction in percent, which Shields et al. measured for all 1,728 conditions."""
    with (folder / "edbo/direct_arylation.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    factors = {
        "Base_SMILES": str,
        "Ligand_SMILES": str,
        "Solvent_SMILES": str,
        "Concentration": float,
        "Temp_C": float,
    }
    levels = {name: sorted({row[name] for row in rows}, key=kind) for name, kind in factors.items()}
    yields = np.zeros([len(values) for values in levels.values()])
    for row in rows:
        place = tuple(values.index(row[name]) for name, values in levels.items())
        yields[place] = float(row["yield"])
    return Task(lambda x: float(yields[tuple(x)]), list(yields.shape), ordered=(3, 4))


def maxsat(seed: int, folder: Path) -> Task:
    """Return frb10-6-4 with standardised weights, as in Oh et al. The optimum is 195.65."""
    lines = (folder / "combo/frb-frb10-6-4.wcnf").read_text().splitlines()
    rows = [[int(word) for word in line.split()] for line in lines if line[:1].isdigit()]
    weights = np.array([row[0] for row in rows], float)
    weights = (weights - weights.mean()) / weights.std()
    literals = np.array([[row[1], row[-2]] for row in rows])  # Its clauses have one or two literals.

    def satisfied_weight(x: Ints) -> float:
        is_true = x[abs(literals) - 1] == (literals > 0)
        return float(weights @ is_true.any(axis=1))

    return flipped(satisfied_weight, 60, seed)


def pest(seed: int) -> Task:
    """Return Oh et al.'s pest control: at each of 25 stations, use one of four pesticides or none."""
    stations = 25
    prices = [1, 0.8, 0.7, 0.5]
    discounts = [0.2, 0.3, 0.3, 0]
    tolerances = np.array([1, 2.5, 2, 0.5]) / 7
    shift = np.random.default_rng([2, seed]).integers(0, 5, stations)

    @cache
    def draw(beta: float) -> Floats:
        return np.random.RandomState(0).beta(1, beta, 100)

    def minus_cost(x: Ints) -> float:
        choices = (x + shift) % 5
        resistances = np.array([2, 3, 3, 5]) / 7
        pests = draw(30)
        cost = 0.0
        for choice in choices:
            cost += (pests > 0.1).mean()
            if choice == 0:
                pests = pests + draw(17 / 3) * (1 - pests)
                continue
            pesticide = choice - 1
            pests = pests * (1 - draw(resistances[pesticide]))
            resistances[pesticide] += tolerances[pesticide] / stations
            uses = np.count_nonzero(choices == choice)
            cost += prices[pesticide] * (1 - discounts[pesticide] / stations * uses)
        return -float(cost)

    return Task(minus_cost, [5] * stations)


def labs(seed: int) -> Task:
    """Return the merit factor of a sequence of 50 bits. It has no structure that a model could use."""
    n = 50

    def merit_factor(x: Ints) -> float:
        signs = 2 * x - 1
        correlations = np.correlate(signs, signs, "full")[n:]
        return float(n * n / 2 / (correlations**2).sum())

    return flipped(merit_factor, n, seed)


def knapsack(seed: int) -> Task:
    """Return a knapsack of 30 items, whose capacity is 35% of their weight."""
    n = 30
    rng = np.random.default_rng(3)
    weights = rng.integers(5, 60, n)
    values = weights + rng.integers(-4, 30, n)
    capacity = int(0.35 * weights.sum())
    return Task(
        lambda x: float(values @ x),
        [2] * n,
        feasible=lambda x: weights @ x <= capacity,
        repair=lambda x: np.where(np.cumsum(weights * x) <= capacity, x, 0),
    )


def compressor(seed: int) -> Task:
    """Return minus the size of a file of sensor records, for eight options of LZMA.

    One value of `delta` matters most, and the order of its values misleads.
    """
    rng = np.random.default_rng(0)
    records = np.zeros(300, "u4,i2,i2,f4")
    records["f0"] = np.cumsum(rng.integers(98, 103, 300))
    records["f1"] = np.cumsum(rng.integers(-3, 4, 300))
    records["f2"] = rng.choice([0, 7, 300], 300)
    records["f3"] = np.round(20 + np.cumsum(rng.normal(0, 0.2, 300)), 1)
    grid = {
        "lc": range(5),
        "lp": range(5),
        "pb": range(5),
        "nice_len": [4, 6, 8, 12, 16, 32, 64, 273],
        "depth": [1, 2, 4, 16, 64],
        "mode": [lzma.MODE_FAST, lzma.MODE_NORMAL],
        "mf": [lzma.MF_HC3, lzma.MF_HC4, lzma.MF_BT2, lzma.MF_BT3, lzma.MF_BT4],
        "delta": range(25),
    }

    def minus_size(x: Ints) -> float:
        options = {name: values[i] for (name, values), i in zip(grid.items(), x, strict=True)}
        delta = options.pop("delta")
        filters = [{"id": lzma.FILTER_DELTA, "dist": delta}] if delta else []
        filters.append({"id": lzma.FILTER_LZMA2, "dict_size": 4096, **options})
        return -float(len(lzma.compress(records.tobytes(), lzma.FORMAT_RAW, filters=filters)))

    return Task(
        minus_size,
        [len(values) for values in grid.values()],
        ordered=(0, 1, 2, 3, 4, 7),
        feasible=lambda x: x[0] + x[1] <= 4,
        repair=lambda x: np.r_[x[0], min(x[1], 4 - x[0]), x[2:]],
    )


def controller(seed: int) -> Task:
    """Return minus the log of the error of two coupled PID loops with dead time, for their six gains."""
    grid = np.logspace(-2, 1, 25)

    def control(gains: list[float], error: float, total: float, last: float) -> float:
        proportional, integral, derivative = gains
        signal = proportional * error + 0.3 * integral * total + derivative * (error - last)
        return max(-8, min(8, signal))

    def minus_log_error(x: Ints) -> float:
        gains1, gains2 = grid[x].reshape(2, 3).tolist()
        output1 = output2 = total1 = total2 = last1 = last2 = loss = 0.0
        inputs1 = [0.0] * 3  # A signal acts only after these steps of dead time.
        inputs2 = [0.0] * 5
        for step in range(120):
            error1 = 1 - output1
            error2 = (1 if step > 40 else 0) - output2
            total1 += error1
            total2 += error2
            inputs1.append(control(gains1, error1, total1, last1))
            inputs2.append(control(gains2, error2, total2, last2))
            output1 += (inputs1[step] + 0.5 * inputs2[step] - output1) / 10
            output2 += (2 * inputs2[step] - 0.6 * inputs1[step] - output2) / 15
            last1 = error1
            last2 = error2
            loss = loss + abs(error1) + abs(error2)
        return -float(np.log10(loss))

    return Task(minus_log_error, [len(grid)] * 6, ordered=tuple(range(6)))


def motifs(seed: int) -> Task:
    """Return a task after Stanton et al.'s Ehrlich functions, on 24 loci with four letters.

    Three spaced motifs may lie anywhere. Two hidden pairs of adjacent letters make a string worth 0.
    """
    letters = 4
    length = 24
    count = 3
    rng = np.random.default_rng([5, seed])
    allowed = np.ones((letters, letters), bool)
    unequal_pairs = np.flatnonzero(~np.eye(letters, dtype=bool))
    allowed.flat[rng.permutation(unequal_pairs)[:2]] = False

    def allowed_string(steps: int) -> Ints:
        string = [rng.integers(letters)]
        while len(string) < steps:
            string.append(rng.choice(np.flatnonzero(allowed[string[-1]])))
        return np.array(string)

    elements = allowed_string(4 * count).reshape(count, 4)
    placements = []  # for each motif, the four loci of each place where it could lie
    for _ in range(count):
        offsets = np.r_[0, np.sort(rng.choice(np.arange(1, length // count), 3, replace=False))]
        placements.append(np.arange(length - offsets[-1])[:, None] + offsets)

    def quality(x: Ints) -> float:
        if not allowed[x[:-1], x[1:]].all():
            return 0.0
        product = 1.0
        for loci, motif in zip(placements, elements, strict=True):
            matches = np.count_nonzero(x[loci] == motif, axis=1).max()
            product *= (1 + matches) / 5
        return float(product)

    return Task(quality, [letters] * length, start=allowed_string(length))


def peptide(seed: int) -> Task:
    """Return the gain from at most four mutations of 15 residues. Most do harm, and some sites interact."""
    length = 15
    most = 4
    rng = np.random.default_rng([6, seed])
    wild = rng.integers(0, 20, length)
    sites = np.arange(length)
    effects = rng.normal(-0.6, 0.6, (length, 20)) * rng.uniform(0.3, 1.5, (length, 1))
    effects[sites, wild] = 0
    pairs = np.arange(12)
    first, second = np.array([rng.choice(length, 2, replace=False) for _ in pairs]).T
    contacts = rng.normal(0, 0.25, (len(pairs), 20, 20))
    contacts[pairs, wild[first], :] = 0
    contacts[pairs, :, wild[second]] = 0
    return Task(
        lambda x: float(effects[sites, x].sum() + contacts[pairs, x[first], x[second]].sum()),
        [20] * length,
        feasible=lambda x: np.count_nonzero(x != wild) <= most,
        repair=lambda x: np.where(np.cumsum(x != wild) <= most, x, wild),
        start=wild,
    )


FILE_TASKS = {task.__name__: task for task in (arylation, maxsat)}
TASKS = {task.__name__: task for task in (pest, labs, knapsack, compressor, controller, motifs, peptide)}
