"""One step gives the same trial in a kernel, with a Python objective, and through ask and tell."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import maxent_eda as me
from maxent_eda.compute.space import Space
from maxent_eda.config.algorithm_types import SEARCHES
from maxent_eda.engine import loop as loop_module
from maxent_eda.engine.loop import Loop, Setup
from maxent_eda.engine.search import Start
from maxent_eda.engine.sequential import SequentialSearch
from maxent_eda.problems.benchmarks.classics import TrapSettings
from maxent_eda.problems.benchmarks.nk import NKSettings
from maxent_eda.problems.blackbox.objective import ObjectiveProblem
from maxent_eda.problems.blocks import Blocks
from maxent_eda.problems.disguise import disguised
from maxent_eda.problems.evaluation.additive import FixedInstances
from maxent_eda.problems.evaluation.formula_problems import measured_problem
from maxent_eda.problems.registry import PROBLEMS
from tests.support import all_genomes

TRIALS = np.array([2, 3])
SEQUENTIAL = [
    kind()
    for name, kind in SEARCHES.items()
    if name not in ("python", "ltga")
    and isinstance(kind().start(Start(Space(4), 1, TRIALS[:1])), SequentialSearch)
] + [SEARCHES["gomea"](population=3)]


def decimals(n, seed):
    """Sums that round, with penalties that would leave a running float far off."""
    rng = np.random.default_rng(seed)
    scopes = [tuple(rng.permutation(n)[: rng.integers(1, 4)].tolist()) for _ in range(n)]
    tables = [rng.normal(size=2 ** len(scope)).round(2) for scope in scopes]
    tables[0][0], tables[-1][-1] = -1e12 / 3, -1e90
    return FixedInstances.of([Blocks(n, scopes, tables)], {})


KINDS = [{}, {"wrap": False}, {"shuffle": True}, {"neighbours": "random"}]
BENCHMARKS = [
    *(("leading-ones", {"n": n}) for n in (5, 70)),
    ("jump", {"n": 20, "size": 2}),
    ("hiff", {"n": 16}),
    *(("labs", {"n": n}) for n in (7, 70)),
    ("ising", {"n": 16}),
    ("maxsat", {"n": 12}),
]
plain_problems = st.one_of(
    st.builds(
        lambda n, kind: NKSettings(n=n, k=2, **kind).prepare(),
        st.sampled_from([3, 20, 70]),
        st.sampled_from(KINDS),
    ),
    st.builds(decimals, st.sampled_from([4, 12, 66]), st.integers(0, 9)),
    st.just(TrapSettings(n=12, size=3).prepare()),
    st.sampled_from([PROBLEMS[kind](**settings).prepare() for kind, settings in BENCHMARKS]),
    st.just(measured_problem([(all_genomes(6)[::3], np.sin(np.arange(22.0)))], {})),
)
problems = st.builds(disguised, plain_problems, st.booleans(), st.booleans(), st.none())
problems |= st.builds(
    lambda space, shuffle: NKSettings(k=1, shuffle=shuffle, **space).prepare(),
    st.sampled_from(
        [
            {"n": 18, "alphabet": (2, 3, 5) * 6},
            {"n": 35, "alphabet": 4},
            {"n": 70, "ones": (2, 4)},
            {"n": 9, "ones": 4},
        ]
    ),
    st.booleans(),
)


@pytest.mark.parametrize("algorithm", SEQUENTIAL, ids=lambda settings: settings.type)
@given(problems, st.integers(1, 500), st.booleans(), st.sampled_from([0, 0, 0.3]))
def test_every_way_to_step_gives_the_same_trial(algorithm, problem, budget, stop, noise):
    assume(not any(algorithm.misfits(problem)))
    setup = Setup(replace(problem, noise=noise), algorithm.start, 1, budget, stop)
    in_kernel = Loop(setup, TRIALS).run()

    asked = Loop(setup, TRIALS)
    asked.watch = lambda *_: None  # Each string then goes through a fresh evaluation.
    np.testing.assert_equal(in_kernel.columns(), asked.run().columns())

    landscape, space, sign = problem.open(1, TRIALS[:1]), problem.space(), -1 if problem.minimize else 1
    objective = ObjectiveProblem(
        load=lambda: lambda x: sign * landscape.evaluate(space.pack(x[None, None]))[0, 0],
        lengths=problem.lengths,
        alphabet=problem.alphabet,
        ones=problem.ones,
        vectorized=False,
        minimize=problem.minimize,
        optimum=None,
        noise=noise,
    )
    if not stop:
        called = Loop(replace(setup, problem=objective), TRIALS[:1]).run().columns()
        for name in ("best_genome", "improvement_at", "improvement_to", "population_mean", "evaluations"):
            np.testing.assert_equal(called[name], in_kernel.take(slice(0, 1)).columns()[name])


@pytest.mark.parametrize("algorithm", SEQUENTIAL, ids=lambda settings: settings.type)
def test_pauses_leave_no_trace_and_let_a_run_be_cancelled(algorithm, monkeypatch):
    setup, polls = Setup(NKSettings(n=900, k=1).prepare(), algorithm.start, 1, 3000), []
    whole = Loop(setup, TRIALS).run()
    monkeypatch.setattr(loop_module, "_LOCI_PER_TURN", 900 * 6)
    np.testing.assert_equal(Loop(setup, TRIALS, lambda: polls.append(1)).run().columns(), whole.columns())
    assert len(polls) > whole.evaluations.sum() / 7


@pytest.mark.parametrize("algorithm", [settings.type for settings in SEQUENTIAL[:-1]])
@pytest.mark.parametrize("copies", [1, 2])
def test_a_repaired_string_lends_its_value_to_the_one_asked_for(algorithm, copies):
    """No repair beats the first string, so none takes the asked one's place."""
    repairing, plain = me.Optimizer(40, algorithm), me.Optimizer(40, algorithm)
    for step, value in enumerate([2, *np.sin(np.arange(200))]):
        asked = plain.ask()
        assert (repairing.ask() == asked).all()
        plain.tell(asked, [value])
        told = np.repeat(1 - asked, copies, axis=0) if step else asked
        repairing.tell(told, [value] * len(told))
