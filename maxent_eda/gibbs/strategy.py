"""What the search needs of each strategy, and the names of the parts that an ablation can leave out."""

from typing import Literal, Protocol

from maxent_eda.compute.arrays import Array, Floats

Part = Literal["windows", "probing", "regression", "link", "sparse", "tabu", "annealing", "p3", "ga"]


class Strategy(Protocol):
    """A source of strings to evaluate. Strings are always the rows of an array of letters."""

    @property
    def batch(self) -> int:
        """The number of strings that it prefers to propose at once."""

    def ask(self, count: int) -> Array:
        """Return about `count` strings, or as many as it can choose before it has their values."""

    def tell(self, genomes: Array, fitness: Floats) -> None:
        """Receive the values of strings that this strategy proposed, even those that were known before.

        By default it does nothing, which suits a strategy that learns only from new evaluations.
        """
        return
