"""One run of a method on a task, which counts the evaluations and times them."""

from collections.abc import Iterator
from time import process_time

import numpy as np

from experiments.small_budgets.task import Crash, Ints, Task


class Run:
    """A task with a budget. A method may call the objective only through this.

    Attributes:
        values: The value of each evaluation in turn, which is −∞ for a crash.
        objective_seconds: The CPU time that the objective took.
    """

    def __init__(self, task: Task, budget: int) -> None:
        self.task = task
        self.budget = budget
        self.values: list[float] = []
        self.objective_seconds = 0.0
        self._known: dict[tuple[int, ...], float] = {}

    def evaluate(self, x: Ints) -> float:
        """Pay for an evaluation of a feasible string, and return its value, or −∞ if the call crashes."""
        if self.task.feasible and not self.task.feasible(x):
            raise ValueError(f"The method evaluated {x}, which is not feasible.")
        began = process_time()
        try:
            value = self.task.f(x)
        except Crash:
            value = -np.inf
        self.objective_seconds += process_time() - began
        self.values.append(value)
        return value

    def repaired_value(self, proposal: list[int]) -> float:
        """Return the value of a rival's proposal once it is repaired. A repeat costs no evaluation."""
        x = np.array(proposal)
        if self.task.repair:
            x = self.task.repair(x)
        key = tuple(x.tolist())
        if key not in self._known:
            self._known[key] = self.evaluate(x)
        return self._known[key]

    def turns(self, per_evaluation: int) -> Iterator[int]:
        """Count a rival's proposals until the budget is spent.

        A rival may repeat itself for ever, so it gets at most `per_evaluation` times the budget of them.
        """
        for turn in range(per_evaluation * self.budget):
            if len(self.values) == self.budget:
                return
            yield turn
