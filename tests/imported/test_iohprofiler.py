"""Logs that `ioh` itself writes give the values that its problems returned."""

import shutil
from contextlib import suppress

import ioh
import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from ioh.iohcpp.logger import property as properties
from ioh.iohcpp.logger import trigger

import maxent_eda as me
from maxent_eda.imported import logs

ONEMAX = {"type": "ioh", "id": 1, "n": 9}


def pbo(number, instance=1, n=9):
    return ioh.get_problem(number, instance, n, ioh.ProblemClass.PBO)


def logged(root, problems, runs=3, evaluations=60, name="theirs", **options):
    """Log random search, and return the values that each run was given."""
    logger = ioh.logger.Analyzer(root=str(root), algorithm_name=name, **options)
    rng = np.random.default_rng(list(name.encode()))
    values = []
    for problem in problems:
        problem.attach_logger(logger)
        for _ in range(runs):
            values.append(problem(rng.integers(0, 2, (evaluations, problem.meta_data.n_variables)).tolist()))
            problem.reset()
        problem.detach_logger()
    logger.close()
    return np.array(values)


def imported(root, problem=ONEMAX, algorithm=None, **config):
    algorithms = {"it": {"type": "imported", "path": f"{root}/**/*.json", "algorithm": algorithm}}
    config = {"problem": problem, "algorithms": algorithms, "trials": 3, "evaluations": 60} | config
    return me.run(config, workers=1, quiet=True)


def assert_trials_match(trials, values):
    best = values.max(axis=1)
    np.testing.assert_allclose(trials["best_fitness"], best, rtol=0, atol=1e-9)
    times = np.where(best == trials["optimum"], values.argmax(axis=1) + 1, np.nan)
    np.testing.assert_array_equal(trials["evaluations_to_optimum"], times)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"triggers": [trigger.ALWAYS], "store_positions": True},
        {"triggers": [trigger.ON_IMPROVEMENT, trigger.Each(7)]},
        {"additional_properties": [properties.TRANSFORMEDY, properties.RAWYBEST]},
    ],
)
def test_every_function_instance_and_dimension_finds_its_runs(tmp_path, options):
    cases = [(number, instance, n) for number in (1, 18, 22) for instance in (1, 7, 55) for n in (4, 8)]
    values = logged(tmp_path, [pbo(*case) for case in cases], **options)
    logged(tmp_path, [pbo(1, 1, 4)], name="another")
    sweep = {"problem.id": [1, 18, 22], "problem.instance": [1, 7, 55], "problem.n": [4, 8]}
    results = imported(tmp_path, algorithm="theirs", sweep=sweep, evaluations=40)
    assert_trials_match(results.trials, values[:, :40])
    assert 0.2 < np.isfinite(results.trials["evaluations_to_optimum"]).mean() < 0.8
    so_far = np.maximum.accumulate(values, axis=1).reshape(len(cases), 3, -1).mean(axis=1)[:, :40]
    np.testing.assert_allclose(results.curves["best_mean"], so_far.ravel(), rtol=0, atol=1e-9)


def test_runs_of_a_wrapped_problem_pair_by_instance_whatever_their_order(tmp_path):
    problem = {"type": "ising", "n": 9}
    instances = [me.problem(problem, seed=4, trial=trial) for trial in range(4)]
    wrapped = [
        ioh.wrap_problem(
            instances[trial],
            "glass",
            ioh.ProblemClass.INTEGER,
            9,
            trial,
            ioh.OptimizationType.MIN,
            lb=0,
            ub=1,
        )
        for trial in (3, 2, 1, 0)
    ]
    values = logged(tmp_path, wrapped, runs=1)[::-1]
    config = {"problem": None, "problems": {"glass": problem}, "trials": 4}
    trials = imported(tmp_path, **config, seed=4).trials
    assert trials["best_fitness"].tolist() == values.min(axis=1).tolist()
    with pytest.raises(me.InputError, match="It met another problem, seed or instance"):
        imported(tmp_path, **config, seed=5)
    with pytest.raises(me.InputError, match="says minimize"):
        imported(tmp_path, None, problems={"glass": {"type": "onemax", "n": 9}})


@pytest.mark.parametrize("schedule", [(5, 0), (5, 1)])
def test_a_log_on_a_schedule_needs_the_best_so_far(tmp_path, schedule):
    each = trigger.Each(*schedule)
    logged(tmp_path / "bare", [pbo(1, n=100)], triggers=[each], evaluations=15)
    with pytest.raises(me.InputError, match=r"only some evaluations|its JSON file lists"):
        imported(tmp_path / "bare", ONEMAX | {"n": 100}, trials=2)


def test_the_best_so_far_serves_on_a_schedule(tmp_path):
    triggers = [trigger.Each(5, 1)]
    values = logged(tmp_path, [pbo(1, 2)], triggers=triggers, additional_properties=[properties.RAWYBEST])
    trials = imported(tmp_path, ONEMAX | {"instance": 2}).trials
    np.testing.assert_allclose(trials["best_fitness"], values.max(axis=1), rtol=1e-14)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        (
            {"problem": ONEMAX | {"n": 8}},
            r"no runs of theirs with .* n=8\). They have \(function=OneMax, id=1, n=9",
        ),
        ({"problem": ONEMAX | {"id": 2}}, "no runs of theirs"),
        ({"problem": ONEMAX | {"instance": 2}}, "trial 0 of 0 to 2, which meets instance 2"),
        ({"problem": ONEMAX | {"flip": True}}, "It met another problem"),
        ({"problem": ONEMAX | {"ones": 1}}, "its best string is not allowed"),
        ({"trials": 4}, "no run left for trial 3"),
        ({"algorithm": "thiers"}, "no algorithm 'thiers'; set `algorithm` to one of 'theirs'"),
        ({"sweep": {"seed": [1, 2]}}, "also fits seed=1"),
    ],
)
def test_runs_that_do_not_fit_the_study_are_refused(tmp_path, config, message):
    logged(tmp_path, [pbo(1)])
    with pytest.raises(me.InputError, match=message):
        imported(tmp_path, **config)


def test_no_run_counts_twice_and_several_algorithms_need_a_choice(tmp_path):
    logged(tmp_path, [pbo(1)])
    (index,) = tmp_path.rglob("*.json")
    shutil.copy(index, index.with_name("copy.json"))
    with pytest.raises(me.InputError, match="no run left for trial 3"):
        imported(tmp_path, trials=6)
    logged(tmp_path, [pbo(1)], name="another")
    with pytest.raises(
        me.InputError, match="several algorithms; set `algorithm` to one of 'another'; 'theirs'"
    ):
        imported(tmp_path)


def test_files_that_are_cut_short_too_large_or_elsewhere_are_refused(tmp_path, monkeypatch):
    logged(tmp_path, [pbo(1)])
    (index,) = tmp_path.rglob("*.json")
    (data,) = tmp_path.rglob("*.dat")
    with (
        monkeypatch.context() as patch,
        pytest.raises(me.InputError, match=r"\.dat the files pass the limit"),
    ):
        patch.setattr(logs, "MAX_BYTES", index.stat().st_size + 10)
        imported(tmp_path)
    data.write_text("".join(data.read_text().splitlines(keepends=True)[:-2]))
    with pytest.raises(me.InputError, match=r"run 3 of .* is cut short"):
        imported(tmp_path)
    index.write_text(index.read_text().replace("data_f1", "../data_f1"))
    with pytest.raises(me.InputError, match="must be in its own folder"):
        imported(tmp_path)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.sampled_from(["*.json", "*.dat"]),
    st.floats(0, 1),
    st.integers(0, 9),
    st.text('019e-."{[\n nax', max_size=4),
)
def test_a_damaged_log_is_read_or_refused(tmp_path, pattern, where, lost, inserted):
    if not any(tmp_path.iterdir()):
        logged(tmp_path, [pbo(1, 2)])
    (path,) = tmp_path.rglob(pattern)
    text = path.read_text()
    place = int(where * len(text))
    path.write_text(text[:place] + inserted + text[place + lost :])
    with suppress(me.InputError):
        assert (imported(tmp_path, ONEMAX | {"instance": 2}).trials["gap"] >= 0).all()
    path.write_text(text)


def test_a_glob_of_the_data_files_is_refused_with_advice(tmp_path):
    logged(tmp_path, [pbo(1)])
    with pytest.raises(me.InputError, match="give its JSON files"):
        imported(tmp_path, algorithms={"it": {"type": "imported", "path": f"{tmp_path}/**/*.dat"}})
