"""These are the maximum-entropy EDAs of two papers.

Each generation is drawn from the distribution of greatest entropy that has the selected population's
marginals on some cliques of loci. See Jiang, Li, Ou, Dong and Qiu, Maximum Entropy Distribution Subject to
Subset Constraints with Application; and Wright, Poli, Stephens, Langdon and Pulavarty, An Estimation of
Distribution Algorithm Based on Maximum Entropy.
"""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from pydantic import Field

from maxent_eda.algorithms.generational import GenerationalSettings
from maxent_eda.compute.pool import Breeder
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.core.settings import Mistake, Probability
from maxent_eda.engine.search import Start
from maxent_eda.models.breeders import clique_breeder, learned_breeder
from maxent_eda.models.cliques import MAX_MODEL_CELLS, check_cliques, check_learned, windows
from maxent_eda.models.family import CliqueFamily
from maxent_eda.models.letter_pairs import LetterPairChain
from maxent_eda.models.limited import LimitedFamily
from maxent_eda.models.pairs import PairChain
from maxent_eda.problems.base import Problem

Clique = Annotated[tuple[Annotated[int, Field(ge=0)], ...], Field(min_length=1)]
Cliques = Sequence[Sequence[int]]

# The models of random instances differ in size, with a deviation of 1 to 2 doublings. If the first few
# instances are all this far under the limit, the rest are not checked.
_FIRST_CHECKED = 8
_SAFE_SHARE = 2.0**-9


class MaxEntSettings(GenerationalSettings):
    type: Literal["maxent"] = "maxent"
    order: int = Field(2, ge=1)  # with learned cliques, the most loci in one
    wrap: bool = False
    cliques: tuple[Clique, ...] | Literal["problem", "learned"] | None = None
    smoothing: Probability | None = None  # None means 0 where the model has a closed form, otherwise 0.001.

    @property
    def is_told_blocks(self) -> bool:
        return self.cliques == "problem"

    def fixed_cliques(self, n: int, scopes: Cliques | None, letters: int = 2) -> Cliques | None:
        """Return the model's cliques on n loci, or None if they are learned anew in each generation.

        A clique is a set of loci whose joint frequencies the model keeps. They are by default all windows of
        `self.order` adjacent loci, or else those listed in `self.cliques`. With `cliques: problem` they are
        `scopes`, the loci of each of the problem's blocks, which is otherwise unused. `letters` is the fewest
        that any locus has. It lets windows that are too wide raise InputError early.
        """
        if self.cliques is None:
            return windows(n, self.order, self.wrap, letters)
        if isinstance(self.cliques, tuple):
            return self.cliques
        return scopes if self.cliques == "problem" else None

    def breeder(self, start: Start) -> Breeder:
        """Return the breeder that fits this model to a pool and samples it.

        `start` gives the space of strings and, for `cliques: problem`, the loci of the problem's blocks. Some
        chains of order 1 and 2 on up to four letters get faster breeders of their own.
        """
        space = start.space
        if self.cliques is None and self.order <= (1 if self.wrap else 2):
            if space.width == 2:
                return LetterPairChain(space, self.order, self.smoothing or 0.0)
            if space.is_binary and not space.is_limited:
                return PairChain(space.n, self.order, self.smoothing or 0.0)
        cliques = self.fixed_cliques(start.n, start.scopes)
        if cliques is None:
            return learned_breeder(space, self.order, self.smoothing)
        return clique_breeder(space, cliques, self.smoothing)

    def breeds_true(self, start: Start) -> bool:
        """Return whether a pool of clones gives only more of them, before mutation.

        It does if the model has no smoothing and leaves no locus uniform.
        """
        cliques = self.fixed_cliques(start.n, start.scopes)
        if cliques is None:
            return not self.smoothing
        if start.space.is_limited:
            return not LimitedFamily(start.space, cliques, self.smoothing).smoothing
        family = CliqueFamily(start.space, cliques, self.smoothing)
        return family.covers_all_loci and not family.smoothing

    def mistakes(self, problem: Problem) -> Iterator[Mistake]:
        """Yield a key and a message for each setting that contradicts another or does not suit the problem.

        That includes a model that would be too large.
        """
        yield from super().mistakes(problem)
        if self.cliques is not None and self.wrap:
            yield "wrap", "applies to windows of `order` loci, not to `cliques`; leave one of them out"
        if self.cliques not in (None, "learned") and self.order != 2:
            yield "order", "has no effect when the cliques are given; leave one of them out"
        if self.is_told_blocks and not problem.has_blocks:
            yield "cliques", "this problem has no blocks to tell; list the cliques, or use `learned`"
        for n, scopes in (
            problem.typical_scopes() if self.is_told_blocks else [(n, ()) for n in problem.lengths]
        ):
            try:
                self._check_size(problem.space(n), scopes)
            except InputError as error:
                yield "order" if self.cliques in (None, "learned") else "cliques", str(error)
                return

    def block_mistakes(self, problem: Problem, seed: int, trials: range) -> Iterator[Mistake]:
        """Yield a mistake for the first of these trials whose own blocks would make the model too large.

        A mistake is a setting's key and a message. This is for `cliques: problem`, where each trial's
        instance has its own blocks of loci. The study's `seed` and the numbers in `trials` decide the
        instances. If the first few models are all far under the limit, the rest are not checked.
        """
        largest = 0.0
        for trial in trials:
            n, scopes = problem.scopes_of(seed, trial)
            try:
                largest = max(largest, self._check_size(problem.space(n), scopes))
            except InputError as error:
                yield "cliques", f"with the blocks of trial {trial:,}, {error}"
                return
            if trial - trials.start + 1 >= _FIRST_CHECKED and largest < _SAFE_SHARE:
                return

    def _check_size(self, space: Space, scopes: Cliques) -> float:
        """Raise InputError if the model would be too large, and else return its share of the limit on cells.

        The share is the cells of the model's tables over MAX_MODEL_CELLS, or 0 for learned cliques. `scopes`
        has the loci of each of the problem's blocks, and is used only with `cliques: problem`.
        """
        cliques = self.fixed_cliques(space.n, scopes, int(space.sizes.min()))
        if cliques is None:
            check_learned(space, self.order)
            return 0.0
        if space.is_limited:
            return LimitedFamily(space, cliques, self.smoothing).cells / MAX_MODEL_CELLS
        return check_cliques(space, cliques) / MAX_MODEL_CELLS
