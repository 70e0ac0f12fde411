"""Keeps the accounts from which it follows whose turn it is."""

from collections.abc import Collection, Mapping

from maxent_eda.gibbs.shares import Record

_MEMORY = 0.8  # Each new win scales all wins and costs by this, since early ones say little of what follows.


class Scheduler:
    """It gives each turn to the strategy that is furthest behind its share."""

    def __init__(self, names: Collection[str]) -> None:
        self.owed = dict.fromkeys(names, 0.0)  # evaluations
        self.records = dict.fromkeys(names, Record())

    def most_owed(self, shares: Mapping[str, float]) -> str:
        """Return the name, among those in `shares`, of the strategy that is furthest behind its share."""
        return max(shares, key=self.owed.__getitem__)

    def charge(self, name: str, count: int, shares: Mapping[str, float]) -> None:
        """Record that a strategy has used `count` evaluations, of which `shares` were due to each."""
        record = self.records[name]
        self.records[name] = Record(record.wins, record.cost + count)
        for other, share in shares.items():
            self.owed[other] += count * share
        self.owed[name] -= count

    def credit(self, name: str) -> None:
        """Record that this strategy has found a new best string."""
        self.records = {
            other: Record(_MEMORY * wins + (1 if other == name else 0), _MEMORY * cost)
            for other, (wins, cost) in self.records.items()
        }
