import numpy as np
import pytest

from maxent_eda.config.limits import FIRST_TUNING_TRIAL
from maxent_eda.config.loader import load_study
from maxent_eda.core.errors import InputError
from maxent_eda.graphical.tree import plan
from maxent_eda.models import cliques

TOLD = {"type": "maxent", "cliques": "problem"}
RANDOM = {"type": "nk", "n": 24, "k": 2, "neighbours": "random"}


def load(problem, algorithm=TOLD, **top):
    return load_study({"problem": problem, "algorithms": {"told": algorithm}, **top}).points[0].problem


@pytest.mark.parametrize("instances", [None, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {**RANDOM, "shuffle": True, "flip": True},
        {"type": "maxsat", "n": 10, "shuffle": True},
        {"type": "trap", "n": 12, "size": 4, "shuffle": True},
    ],
)
def test_the_blocks_that_are_checked_are_those_of_the_trial(settings, instances):
    problem = load({**settings, "instances": instances}, trials=1)
    blocks = problem.open(5, np.array([7])).blocks(0)
    assert problem.scopes_of(5, 7) == (blocks.n, blocks.scopes)


@pytest.mark.parametrize("is_tuned", [False, True])
def test_one_instance_that_is_too_wide_is_refused_before_any_trial(is_tuned, monkeypatch):
    problem, first = load(RANDOM, trials=1), FIRST_TUNING_TRIAL * is_tuned
    seed = 1 + 2**64 * is_tuned
    cells = [plan(*problem.scopes_of(seed, first + trial), 2**25).cells for trial in range(40)]
    widest, limit = int(np.argmax(cells)), max(cells) - 1
    assert widest > 0
    monkeypatch.setattr(cliques, "MAX_MODEL_CELLS", limit)
    monkeypatch.setattr("maxent_eda.algorithms.maxent.MAX_MODEL_CELLS", limit)

    def check(trials):
        if is_tuned:
            return load(
                RANDOM, {**TOLD, "tune": {"population": [9, 20]}}, trials=1, tuning={"trials": trials}
            )
        return load(RANDOM, trials=trials)

    check(widest)
    with pytest.raises(InputError, match=f"blocks of trial {first + widest:,}, the model is too wide"):
        check(widest + 1)
