"""This module makes experts, and compares their two mixtures on transitions that were held out."""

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
from maxent_eda.dynamics.mixtures import KINDS, Kind, MixtureFit, fit_mixture, mixed
from maxent_eda.dynamics.populations import Transitions
from maxent_eda.dynamics.vose import GenotypeMap
from maxent_eda.stats.intervals import mean_interval

Expert = Callable[[Floats], Floats]  # from the parents' shares to the children's, a row per population

HELD_OUT_SHARE = 0.25
MAX_PREDICTIONS = 200_000_000  # experts × training transitions × genotypes
MAX_EXPERTS = 256


@dataclass(frozen=True, eq=False)
class Score:
    """A score is a model's mean D(y‖prediction) per transition, in nats."""

    training: float
    held_out: float
    excess: float  # held out, over the better mixture, with its paired 95% interval
    excess_low: float
    excess_high: float


@dataclass(frozen=True, eq=False)
class Mixing:
    """This is what `mix` returns.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, hold_out, mix
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> fast = GenotypeMap.of({"type": "ga", "mutation": 0.4}, [0, 1, 1, 2])
    >>> mixing = mix({"slow": model, "fast": fast}, *hold_out(data))
    >>> mixing.alone["slow"].held_out < mixing.alone["fast"].held_out
    True

    Attributes:
        experts: The experts' names, in the order of the weights.
        fits: For "exponential" and for "linear", the fitted mixture with its `weights`.
        mixtures: For the same two, the `training` and `held_out` loss in nats per child, and the `excess` of
            the held-out loss over the better mixture's, with its 95% interval.
        alone: The same scores for each expert and each rival, by name.
    """

    experts: list[str]
    fits: dict[Kind, MixtureFit]
    mixtures: dict[Kind, Score]
    alone: dict[str, Score]

    @property
    def winner(self) -> Kind | None:
        """The kind of mixture with the lower held-out loss, or None if the difference may be chance."""
        better, worse = sorted(KINDS, key=lambda kind: self.mixtures[kind].held_out)
        return better if self.mixtures[worse].excess_low > 1e-9 else None


def hold_out(data: Transitions, seed: int = 1) -> tuple[Transitions, Transitions]:
    """Split `data` at random, by `seed`, and return three quarters for training and the rest, held out.

    At least one transition is held out. Fewer than two raise InputError.

    >>> from maxent_eda.dynamics import Transitions, hold_out
    >>> training, held_out = hold_out(Transitions.from_counts([[5, 5]] * 8, [[2, 8]] * 8))
    >>> len(training), len(held_out)
    (6, 2)
    """
    if len(data) < 2:
        raise InputError("comparing mixtures needs at least two transitions, so that one can be held out")
    order = np.random.default_rng(seed).permutation(len(data))
    held = max(1, round(HELD_OUT_SHARE * len(data)))
    return data.take(np.sort(order[held:])), data.take(np.sort(order[:held]))


def permuted_experts(model: GenotypeMap) -> dict[str, Expert]:
    """Return experts for `mix`, by name: the map `model`, and that map with each pair of loci swapped.

    Such an expert swaps the two loci in the parents, applies `model`, and swaps them back in the children.
    If π is the swap and G the map, the expert is π ∘ G ∘ π. Fitness, crossover points and cliques all move.

    >>> from maxent_eda.dynamics import GenotypeMap, permuted_experts
    >>> list(permuted_experts(GenotypeMap.of({"type": "ga"}, range(8))))
    ['identity', 'swap 0 1', 'swap 0 2', 'swap 1 2']
    """
    swaps = combinations(range(model.loci), 2)
    return {"identity": model} | {f"swap {i} {j}": partial(_swapped, model, i, j) for i, j in swaps}


def _swapped(model: GenotypeMap, first: int, second: int, x: Floats) -> Floats:
    return swap_loci(model(swap_loci(x, first, second)), first, second)


def subset_experts(
    model: GenotypeMap, data: Transitions, parts: int, free: Collection[str] | None = None
) -> dict[str, GenotypeMap]:
    """Return experts for `mix`, by name: the map `model`, fitted to each of `parts` slices of `data`.

    The slices are consecutive and about equally long. `free` names the parameters to estimate, as for `fit`;
    None means the mutation rate and any crossover rate. This is Shioya and Uchida's eq. 16.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, subset_experts
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> list(subset_experts(model, data, parts=2))
    ['subset 0', 'subset 1']
    """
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
    """Learn the weights of an exponential and a linear mixture of experts, and score both on held-out data.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, hold_out, mix
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> fast = GenotypeMap.of({"type": "ga", "mutation": 0.4}, [0, 1, 1, 2])
    >>> mixing = mix({"slow": model, "fast": fast}, *hold_out(data))
    >>> print(mixing.fits["linear"].weights.round(2))
    [1. 0.]

    Args:
        experts: Functions, by name, that take rows of the parents' shares to rows of the children's, as a map
            does. One that rules out an observed child raises InputError.
        training: The transitions that the weights are fitted to.
        held_out: The transitions that the mixtures are compared on.
        rivals: More such functions, which are scored too but take no part in the mixtures.
    """
    _check_size(len(experts), training)
    parts = [(data, _predictions(experts, data)) for data in (training, held_out)]
    fits = {kind: fit_mixture(parts[0][1], training.children, kind) for kind in KINDS}
    # Each model gets two arrays of losses: on the training transitions, and on those held out.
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
    """Return each expert's distribution of a child, given the parents of each transition in `data`.

    The result has the shape (experts, transitions, genotypes). Raise InputError if an expert rules out a
    child that was observed.
    """
    predictions = np.empty((len(experts), len(data), data.genotypes))
    for table, (label, expert) in zip(predictions, experts.items(), strict=True):
        for rows, x, _ in data.chunks():
            table[rows] = expert(x)
        if not table[data.children.nonzero()].all():
            raise InputError(
                f"the expert {label!r} gives {data.impossible_child(expert)} no probability, and an "
                "exponential mixture inherits every expert's zeros. Only a mutation rate above 0 makes every "
                "child possible: give the expert one, or leave it out"
            )
    return predictions


def _losses(data: Transitions, predictions: Floats, combine: Callable[[Floats], Floats]) -> Floats:
    """Return, for each transition, the KL divergence of its children's shares from a prediction, in nats.

    Each is weighted by its number of children over the mean number. `predictions` has the shape (experts,
    transitions, genotypes). `combine` takes a slice of it, with all experts and some transitions, and returns
    the prediction to score, of shape (those transitions, genotypes).
    """
    parts = [
        kl_divergence(counts, counts.sum(axis=1, keepdims=True) * combine(predictions[:, rows]))
        for rows, _, counts in data.chunks()
    ]
    losses: Floats = np.concatenate(parts) / data.sizes.mean()
    return losses


def _score(training: Floats, held_out: Floats, best: Floats) -> Score:
    """Return a model's score from its losses per transition and `best`, the better mixture's held out."""
    return Score(float(training.mean()), float(held_out.mean()), *mean_interval(held_out - best))
