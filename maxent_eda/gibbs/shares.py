"""The rule that shares the evaluations among the strategies."""

from collections.abc import Mapping
from typing import NamedTuple

from maxent_eda.gibbs.diagnosis import Diagnosis
from maxent_eda.gibbs.limits import IDLE_SHARE

# These get only what the diagnosis reserves for them. Every other strategy competes for the rest.
_MODELS = ("windows", "probing", "regression", "process")
_BLIND_SHARE = 0.2  # After a blind opening a model is unlikely to be found, and gets at most this share.


class Record(NamedTuple):
    """A strategy's recent new best strings, and the evaluations that it has had in that time."""

    wins: float = 0.0
    cost: float = 0.0


class _Claim(NamedTuple):
    """A competitor's weight is prior · ((1 + wins) / (start + cost))².

    `cost`, `start` and `least_budget` are counted in neighbourhoods of a string. In a long stall, shares go
    as the cube roots of prior · (1 + wins)².
    """

    prior: float = 1.0
    start: float = 0.5
    least_budget: float = 0.0


_USUAL = _Claim()
_GA = _Claim(1.5)
_GA_WHEN_MISLED = _Claim(15)  # Its children differ in several loci.
_P3 = _Claim(100, 8, 30)  # P3 has nothing to show until it has climbed several times.
_P3_WHEN_NESTED = _Claim(10_000, 8, 30)  # Mixing is made for blocks of blocks, and then gets most.
_P3_WHEN_BLIND = _Claim(1, 8, 30)  # Its climbs stop at the first plateau.


def shares(diagnosis: Diagnosis, records: Mapping[str, Record]) -> dict[str, float]:
    """Return the fraction of the next evaluations for each strategy that gets any, by its name.

    `records` has an entry for each strategy that can take a turn. The fractions sum to 1, unless nobody can
    take some of the evaluations. With no entries at all, the next strings should be uniformly random.
    """
    reserved = {name: share for name, share in _reserved(diagnosis).items() if share and name in records}
    rest = 1 - sum(reserved.values())
    if rest <= 0 or diagnosis.is_flat:  # Where nothing can be climbed, uniform strings search best.
        return reserved
    weights = {
        name: _weight(_claim(name, diagnosis), record, diagnosis)
        for name, record in records.items()
        if name not in _MODELS
    }
    total = sum(weights.values())
    return reserved | {name: rest * weight / total for name, weight in weights.items() if weight}


def _reserved(diagnosis: Diagnosis) -> dict[str, float]:
    """Return the shares that strategies get without competing. The first rule that applies decides."""
    most = _BLIND_SHARE if diagnosis.is_blind and not diagnosis.is_noisy else 1.0
    if diagnosis.is_flat or diagnosis.process_leads:
        return {"process": 1.0 if diagnosis.process_merit else 0.0}
    if diagnosis.opened_at is None and not (diagnosis.has_data or diagnosis.is_noisy):
        return {} if diagnosis.is_blind else {"climbing": 1.0}
    if diagnosis.may_be_local:
        return {"windows": most}
    if diagnosis.window_merit:
        return {"windows": diagnosis.window_merit}
    if diagnosis.may_be_sparse:
        return {"probing": most}
    if diagnosis.temperature and not diagnosis.process_merit:  # Annealing wins late, so it could not compete.
        return {"climbing": 1.0}
    regression = min(diagnosis.regression_merit, most)
    if diagnosis.sparse_at is not None:  # Regression cannot afford more terms than probing could.
        regression = IDLE_SHARE
    return {"regression": regression, "process": min(diagnosis.process_merit, most - regression)}


def _claim(name: str, diagnosis: Diagnosis) -> _Claim:
    if name == "ga":
        return _GA_WHEN_MISLED if diagnosis.is_misled else _GA
    if name != "p3":
        return _USUAL
    if diagnosis.is_blind:
        return _P3_WHEN_BLIND
    return _P3_WHEN_NESTED if diagnosis.is_nested else _P3


def _weight(claim: _Claim, record: Record, diagnosis: Diagnosis) -> float:
    """Return a competitor's weight by its claim and its record, or 0 if the budget is too small for it."""
    if max(diagnosis.budget, diagnosis.evaluations) < claim.least_budget * diagnosis.neighbours:
        return 0.0
    rate = (1 + record.wins) / (claim.start + record.cost / diagnosis.neighbours)
    return claim.prior * rate**2
