"""This module tests, by parametric bootstrap, whether a map could have produced the logged populations."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import kl_div, xlogy

from maxent_eda.compute.arrays import Floats, Ints
from maxent_eda.dynamics import operators
from maxent_eda.dynamics.populations import Transitions
from maxent_eda.dynamics.vose import GenotypeMap

LEVEL = 0.01
MAX_TESTED_CHILDREN = 100_000
MAX_TESTED_CELLS = 2**23
DEPARTURES = (  # what each test statistic detects
    "single generations stray too far from their predictions",
    "children that the model finds rare or common occur at other rates than it predicts",
    "some genotypes are born more or less often than it predicts",
    "children that need several mutations are too common, as when only some children are mutated",
)

_ROUNDS = (39, 199)  # These are numbers of replicates. The first round settles the clear cases.
_CLEARLY_FITS = 0.2
_RARITY_CLASSES = 17  # half-decades of predicted probability, down to 1e-8
_GENOTYPE_CLASSES = 256
_BURST = 4  # The rival model mutates one child in this many, at this many times the rate.


@dataclass(frozen=True, eq=False)
class Goodness:
    """This is the result of a test of fit. `fits` is true unless the map is rejected at the 1% level.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, goodness_of_fit
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> goodness = goodness_of_fit(model, data)
    >>> goodness.fits, goodness.children
    (True, 400)

    Attributes:
        p_value: The share of replicates that are at least as extreme as the data; 0 for an impossible child.
        cause: What departs most from the model, in words.
        children: How many children the test used.
        calibration: A row for each class of predicted probability, with the class's middle, the children
            seen, the children expected, and the two ends of their 95% range.
    """

    p_value: float
    cause: str
    children: int = 0
    calibration: Floats = field(default_factory=lambda: np.empty((0, 5)))

    @property
    def fits(self) -> bool:
        return self.p_value > LEVEL


def goodness_of_fit(model: GenotypeMap, data: Transitions, fitted: int = 0, seed: int = 1) -> Goodness:
    """Test whether a map could have produced the transitions, by parametric bootstrap.

    A GA is rejected only if the data fit neither one child per mating nor two.

    >>> from maxent_eda.dynamics import GenotypeMap, Transitions, goodness_of_fit
    >>> model = GenotypeMap.of({"type": "ga", "mutation": 0.1}, [0, 1, 1, 2])
    >>> data = Transitions.from_counts([[0, 0, 0, 100]] * 4, [[1, 9, 9, 81]] * 4)
    >>> goodness_of_fit(model, data).fits
    True

    Args:
        model: The map to test.
        data: The transitions. Of large logs, a random part is used.
        fitted: How many of the map's parameters were estimated from `data` by the KL loss.
        seed: The seed of the bootstrap.
    """
    if child := data.impossible_child(model):
        return Goodness(0.0, f"the model gives {child} no probability")
    sample = _TestedChildren(model, data, np.random.default_rng(seed))
    # Each fitted parameter takes half a nat from the loss; the replicates are not fitted again.
    absorbed = fitted / 2 * sample.sizes.sum() / data.sizes.sum()
    verdict = _bootstrap(sample, sample.independent_children, absorbed)
    if verdict.p_value < _CLEARLY_FITS and model.crossover and model.loci > 1:
        paired = _bootstrap(sample, sample.sibling_children, absorbed)
        return max(verdict, paired, key=lambda result: result.p_value)
    return verdict


class _TestedChildren:
    """This holds the children under test. A child is the index of its cell in a (transitions, genotypes)
    table.
    """

    def __init__(self, model: GenotypeMap, data: Transitions, rng: np.random.Generator) -> None:
        """Pick the children to test from `data` at random, and compute what the model predicts of them."""
        self.model = model
        self._rng = rng
        parents, self.observed = _thinned(data, rng)
        selected, recombined = model.stages(parents)
        expected = model.children(selected, recombined)
        self.sizes = np.bincount(self.observed // data.genotypes)
        self._child_chances = _cumulative(expected)
        self._parent_chances = _cumulative(selected)
        self._means = (self.sizes[:, None] * expected).ravel()
        half_decades = -2 * np.log10(np.maximum(expected.ravel(), 1e-300))
        self._rarity = half_decades.clip(0, _RARITY_CLASSES - 1).astype(np.uint8)
        self.by_rarity = np.bincount(self._rarity, self._means, _RARITY_CLASSES)
        births = self.sizes @ expected
        self._group = np.argsort(np.argsort(-births, kind="stable")).clip(max=_GENOTYPE_CLASSES - 1)
        self._by_group = np.bincount(self._group, births)
        self._bursts = _burst_evidence(model, (selected, recombined), expected).ravel()
        self._flips = _independent_bits(model.loci, model.mutation)

    def measure(self, children: Ints) -> tuple[Floats, Ints]:
        """Return four statistics of misfit for these children, and how many fall in each class of rarity.

        The statistics are in the order of DEPARTURES, and a larger one is a worse fit. A class holds the
        children whose predicted probability is in one half-decade, the likeliest first. `children` has an
        entry for each child: the number of its transition × the number of genotypes + its genotype.
        """
        cells, counts = np.unique(children, return_counts=True)
        by_rarity = np.bincount(self._rarity[children], minlength=_RARITY_CLASSES)
        by_group = np.bincount(self._group[children % len(self._group)], minlength=len(self._by_group))
        statistics = (
            xlogy(counts, counts / self._means[cells]).sum(),
            kl_div(by_rarity, self.by_rarity).sum(),
            kl_div(by_group, self._by_group).sum(),
            self._bursts[children].sum(),
        )
        return np.array(statistics), by_rarity

    def independent_children(self) -> Ints:
        """Draw as many children as were observed, each independently from the model's prediction."""
        return self._draw(self._child_chances, self.sizes)

    def sibling_children(self) -> Ints:
        """Draw as many children as were observed, from a GA that keeps both children of each mating.

        The result has an entry for each child: the number of its transition × the number of genotypes + its
        genotype.
        """
        matings = (self.sizes + 1) // 2
        first, second = (self._draw(self._parent_chances, matings) for _ in range(2))
        swapped = (first ^ second) & self._masks(len(first))
        kept = np.ones(len(first), bool)
        kept[np.cumsum(matings)[self.sizes % 2 == 1] - 1] = False  # An odd population drops a child.
        children = np.concatenate([first ^ swapped, (second ^ swapped)[kept]])
        return children ^ self._rng.choice(len(self._flips), len(children), p=self._flips)

    def _masks(self, count: int) -> Ints:
        """Draw, for each of `count` matings, an integer whose bits mark the loci that crossover swaps.

        Locus 0 is the highest bit. A mask is 0 where the parents are not crossed.
        """
        loci = self.model.loci
        if self.model.crossover == "uniform":
            masks = self._rng.choice(2**loci, count, p=_independent_bits(loci, self.model.bias))
        else:
            segments = operators.segments(loci, str(self.model.crossover))
            masks = self._rng.choice(
                [(2**loci >> start) - (2**loci >> stop) for start, stop in segments], count
            )
        return np.where(self._rng.random(count) < self.model.crossover_rate, masks, 0)

    def _draw(self, cumulative: Floats, numbers: Ints) -> Ints:
        """Draw numbers[r] genotypes for each transition r, and return each as r × genotypes + genotype.

        `cumulative` is a flattened (transitions, genotypes) table of cumulative probabilities, with r added
        to row r, as `_cumulative` makes it. The result is flat, and in order of transition.
        """
        rows = np.repeat(np.arange(len(numbers)), numbers)
        points = np.minimum(rows + self._rng.random(len(rows)), np.nextafter(rows + 1, 0))
        return np.searchsorted(cumulative, points, side="right")


def _bootstrap(sample: _TestedChildren, simulate: Callable[[], Ints], absorbed: float) -> Goodness:
    """Return the p-value and diagnostics of the children in `sample`, compared with simulated ones.

    Each call of `simulate` draws one replicate, in the form of `sample.observed`. The most extreme of several
    statistics decides, and a clear fit ends the test early. `absorbed` is how much fitting lowered the data's
    loss, in nats. It is added back, since the replicates are not fitted.
    """
    measured = [sample.measure(sample.observed)]
    for replicates in _ROUNDS:
        measured += [sample.measure(simulate()) for _ in range(replicates + 1 - len(measured))]
        statistics, by_rarity = (np.array(column, float) for column in zip(*measured, strict=True))
        statistics[0, 0] += min(absorbed, statistics[0, 0])
        statistics[:, :-1] = np.sqrt(np.abs(statistics[:, :-1]))  # Roots of deviances are nearly normal.
        scores = (statistics - statistics.mean(axis=0)) / np.maximum(statistics.std(axis=0), 1e-6)
        p_value = float(np.mean(scores.max(axis=1) >= scores[0].max() - 1e-9))
        if p_value > _CLEARLY_FITS:
            break
    middles = 10 ** (-(np.arange(_RARITY_CLASSES) + 0.5) / 2)
    ranges = np.quantile(by_rarity[1:], (0.025, 0.975), axis=0)
    calibration = np.column_stack([middles, by_rarity[0], sample.by_rarity, *ranges])
    cause = DEPARTURES[scores[0].argmax()]
    return Goodness(p_value, cause, len(sample.observed), calibration[sample.by_rarity > 0])


def _burst_evidence(model: GenotypeMap, stages: tuple[Floats, Floats], expected: Floats) -> Floats:
    """Return log(rival's probability / model's) for each possible child, as (transitions, genotypes).

    The rival mutates only some children, but has the model's mean mutation rate. `stages` is
    `model.stages(parents)`, and `expected` is `model(parents)`, of the same shape as the result. All is 0
    unless the mutation rate is above 0 and below 1/2.
    """
    if not 0 < model.mutation < 0.5:
        return np.zeros_like(expected)
    rate = min(_BURST * model.mutation, 0.5)
    spared, hit = (replace(model, mutation=mutation).children(*stages) for mutation in (0, rate))
    rival = spared + model.mutation / rate * (hit - spared)
    return np.log(np.maximum(rival, 1e-300) / np.maximum(expected, 1e-300))


def _thinned(data: Transitions, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """Return the parents' shares and the children of the data or, if it is too big to test, of a random part.

    The shares have the shape (transitions kept, genotypes). The children are a flat array with an entry for
    each: its row of the shares × genotypes + its genotype.
    """
    most = min(MAX_TESTED_CELLS // data.genotypes, MAX_TESTED_CHILDREN // min(data.sizes.mean(), 1000))
    data = data.take(np.sort(rng.permutation(len(data))[: max(1, int(most))]))
    share = min(1.0, MAX_TESTED_CHILDREN / data.sizes.sum())
    children = []
    for row, size in enumerate(data.sizes):
        entries = slice(*data.children.indptr[row : row + 2])
        picked = rng.choice(int(size), int(np.ceil(share * size)), replace=False, shuffle=False)
        places = np.searchsorted(np.cumsum(data.children.data[entries]), picked, side="right")
        children.append(row * data.genotypes + data.children.indices[entries][places].astype(np.int64))
    return operators.normalised(data.parents.toarray().astype(float)), np.concatenate(children)


def _cumulative(distributions: Floats) -> Floats:
    """Return flat cumulative sums, with row r rising from r to r + 1, so one search serves all rows."""
    sums = np.cumsum(distributions, axis=1)
    return (sums / sums[:, -1:] + np.arange(len(sums))[:, None]).ravel()


def _independent_bits(loci: int, chance: float) -> Floats:
    """Return the probability of each string of `loci` bits, if each bit is 1 with this chance."""
    ones = np.bitwise_count(np.arange(2**loci)).astype(float)
    probabilities: Floats = chance**ones * (1 - chance) ** (loci - ones)
    return probabilities
