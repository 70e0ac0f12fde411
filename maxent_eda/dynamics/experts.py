"""Experts for a mixture, and the comparison of both mixtures on transitions that they were not fitted to."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from operator import itemgetter

import numpy as np

from maxent_eda.compute.arrays import Floats
from maxent_eda.core.errors import InputError
from maxent_eda.dynamics.divergences import kl_divergence
from maxent_eda.dynamics.fitting import fitted_map
from maxent_eda.dynamics.genotypes import swap_loci
from maxent_eda.dynamics.mixtures import Kind, MixtureFit, fit_mixture, mixed
from maxent_eda.dynamics.populations import Transitions
from maxent_eda.dynamics.vose import GenotypeMap
from maxent_eda.stats.intervals import mean_interval

Expert = Callable[[Floats], Floats]  # from the parents' shares to the children's, a row per population

KINDS: tuple[Kind, ...] = ("exponential", "linear")
HELD_OUT_SHARE = 0.25
MAX_PREDICTIONS = 200_000_000  # experts × training transitions × genotypes
MAX_EXPERTS = 256


@dataclass(frozen=True, eq=False)
class Score:
    """Mean D(y‖prediction) per transition, in nats."""

    training: float
    held_out: float
    excess: float  # held out, over the better mixture, with its paired 95% interval
    excess_low: float
    excess_high: float


@dataclass(frozen=True, eq=False)
class Mixing:
    experts: list[str]
    fits: dict[Kind, MixtureFit]
    mixtures: dict[Kind, Score]
    alone: dict[str, Score]  # each expert, and each rival

    @property
    def winner(self) -> Kind | None:
        """The mixture with the lower held-out loss, unless the difference may be chance."""
        better, worse = sorted(KINDS, key=lambda kind: self.mixtures[kind].held_out)
        return better if self.mixtures[worse].excess_low > 1e-9 else None


def hold_out(data: Transitions, seed: int = 1) -> tuple[Transitions, Transitions]:
    """Three quarters of the transitions for training and the rest for testing, drawn at random."""
    if len(data) < 2:
        raise InputError("comparing mixtures needs at least two transitions, so that one can be held out")
    order = np.random.default_rng(seed).permutation(len(data))
    held = max(1, round(HELD_OUT_SHARE * len(data)))
    return data.take(np.sort(order[held:])), data.take(np.sort(order[:held]))


def permuted_experts(model: GenotypeMap) -> dict[str, Expert]:
    """The map itself, and the map with each pair of loci changing places."""
    swaps = combinations(range(model.loci), 2)
    return {"identity": model} | {f"swap {i} {j}": partial(_swapped, model, i, j) for i, j in swaps}


def _swapped(model: GenotypeMap, first: int, second: int, x: Floats) -> Floats:
    return swap_loci(model(swap_loci(x, first, second)), first, second)


def subset_experts(
    model: GenotypeMap, data: Transitions, parts: int, free: Collection[str] | None = None
) -> dict[str, GenotypeMap]:
    """Eq. 16: the model fitted to each of `parts` consecutive parts of the data."""
    if not 1 <= parts <= len(data):
        raise InputError(f"cannot split {len(data)} training transitions into {parts} subsets")
    _check_size(parts, data)
    subsets = np.array_split(np.arange(len(data)), parts)
    return {f"subset {part}": fitted_map(model, data.take(rows), free) for part, rows in enumerate(subsets)}


def mix(
    experts: Mapping[str, Expert],
    training: Transitions,
    held_out: Transitions,
    rivals: Mapping[str, Expert] | None = None,
) -> Mixing:
    """Learn both mixtures' weights and score them. `rivals` are scored too, but take no part in them."""
    _check_size(len(experts), training)
    parts = [(data, _predictions(experts, data)) for data in (training, held_out)]
    fits = {kind: fit_mixture(parts[0][1], training.children, kind) for kind in KINDS}
    mixtures = {
        kind: [_losses(*part, partial(mixed, weights=fit.weights, kind=kind)) for part in parts]
        for kind, fit in fits.items()
    }
    alone = {label: [_losses(*part, itemgetter(row)) for part in parts] for row, label in enumerate(experts)}
    for label, rival in (rivals or {}).items():
        alone[label] = [_losses(data, _predictions({label: rival}, data), itemgetter(0)) for data, _ in parts]
    best = min((held for _, held in mixtures.values()), key=np.mean)
    return Mixing(
        list(experts),
        fits,
        {kind: _score(seen, held, best) for kind, (seen, held) in mixtures.items()},
        {label: _score(seen, held, best) for label, (seen, held) in alone.items()},
    )


def _check_size(experts: int, training: Transitions) -> None:
    if not 1 <= experts <= MAX_EXPERTS:
        raise InputError(f"a mixture has from 1 to {MAX_EXPERTS} experts, not {experts}")
    training.check_work(experts, MAX_PREDICTIONS, f"the training part of a mixture of {experts} experts")


def _predictions(experts: Mapping[str, Expert], data: Transitions) -> Floats:
    predictions = np.empty((len(experts), len(data), data.genotypes))
    for table, (label, expert) in zip(predictions, experts.items(), strict=True):
        for rows, x, counts in data.chunks():
            table[rows] = expert(x)
            if child := data.impossible_child(rows, counts, table[rows]):
                raise InputError(
                    f"the expert {label!r} gives {child} no probability, and an exponential mixture "
                    "inherits every expert's zeros. Only a mutation rate above 0 makes every child possible: "
                    "give the expert one, or leave it out"
                )
    return predictions


def _losses(data: Transitions, predictions: Floats, combine: Callable[[Floats], Floats]) -> Floats:
    """For each transition, the loss of what `combine` makes of the experts' predictions."""
    parts = [
        kl_divergence(counts, counts.sum(axis=1, keepdims=True) * combine(predictions[:, rows]))
        for rows, _, counts in data.chunks()
    ]
    losses: Floats = np.concatenate(parts) / data.sizes.mean()
    return losses


def _score(training: Floats, held_out: Floats, best: Floats) -> Score:
    return Score(float(training.mean()), float(held_out.mean()), *mean_interval(held_out - best))
