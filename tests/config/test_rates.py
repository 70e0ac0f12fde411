"""Rates and counts that are written as expressions in n."""

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.config.counts import values_text
from maxent_eda.config.writer import config_text
from maxent_eda.dynamics import GenotypeMap
from maxent_eda.store.cells import cell_key

STUDY = "problem: {type: onemax, n: 8}\nalgorithms: [ga, maxent]\n"
WANTED = "must be a number, or an expression such as 2.5/n or 20*n*log(n), not"


@pytest.mark.parametrize(
    ("written", "meant"),
    [("1/n", "1/n"), ("1.0 / N", "1/n"), ("'2.50/n'", "2.5/n"), ("5e-1/n", "0.5/n"), ("'0.25'", 0.25)],
)
def test_a_rate_keeps_its_form(load, tmp_path, written, meant):
    study = load(STUDY + f"mutation: {written}")
    assert [settings.mutation for settings in study.points[0].algorithms.values()] == [meant] * 2
    assert load(config_text(study, tmp_path)).document["mutation"] == meant


def test_a_sweep_mixes_both_forms(load):
    study = load(STUDY + "sweep: {mutation: [0.01, 1/N, 2.5/n]}")
    assert [point.swept["mutation"] for point in study.points] == [0.01, "1/n", "2.5/n"]


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("0,01", "must be a number, not '0,01'; write 0.01 with a decimal point"),
        ("5", "must be at most 1, not 5; for 5% write 0.05"),
        ("2,5/n", f"{WANTED} '2,5/n'; use a decimal point, and no separators"),
        ("-1/n", "must be at least 0, but -1/n is -0.125 where n is 8"),
        ("1/L", "'1/L' has the unknown name 'l'; use n, sqrt, log, ln, log2, min, max"),
        ("1/(2n)", f"{WANTED} '1/(2n)'; write * in each product, and brackets after each function"),
        ("1/(n-8)", "1/(n-8) has no finite value where n is 8"),
        ("mine.py", "must be written file.py:name or module:name"),
        ("10/n", "must be at most 1, but 10/n is 1.25 where n is 8"),
    ],
)
def test_a_bad_rate_is_explained(refusal, written, cause):
    assert refusal(STUDY + f"mutation: {written}") == [f"3: mutation: {cause}"]


@pytest.mark.parametrize("kind", ["ga", "maxent"])
def test_both_forms_give_the_same_search_and_map(kind):
    def asked(rate):
        optimizer = me.Optimizer(8, algorithm={"type": kind, "mutation": rate}, seed=1)
        genomes = optimizer.ask()
        optimizer.tell(genomes, genomes.sum(axis=1))
        return optimizer.ask()

    assert np.array_equal(asked("2/n"), asked(0.25))
    assert not np.array_equal(asked("1/n"), asked(0.25))
    assert GenotypeMap.of({"type": kind, "mutation": "1/n"}, np.arange(16)).mutation == 0.25


SIZES = """
problem: {type: onemax}
sweep: {problem.n: [30, 100]}
evaluations: 20 * n * log(n)
population: 0.1*n
algorithms:
  ga: {type: ga, tune: {mutation: [log(n)/n, 0.5]}}
  ea: {parents: log2(n), children: "max(4, n/10)"}
  gomea: {tune: {population: [2*sqrt(n), 8]}}
"""


def test_counts_follow_n_and_the_written_config_keeps_the_expressions(load, tmp_path):
    study = load(SIZES)
    assert [point.evaluations for point in study.points] == [2041, 9211]
    assert [point.algorithms["ga"].population for point in study.points] == [3, 10]
    assert [(p.algorithms["ea"].parents, p.algorithms["ea"].children) for p in study.points] == [
        (5, 4),
        (7, 10),
    ]
    tuned = study.points[1].grids["gomea"].configurations
    assert [(each.values["population"], each.settings.population) for each in tuned] == [
        ("2*sqrt(n)", 20),
        (8, 8),
    ]
    assert study.document["evaluations"] == "20*n*log(n)"
    assert load(config_text(study, tmp_path)).document == study.document
    assert values_text(study).splitlines()[0] == (
        "# Where n is 30: evaluations 20*n*log(n) = 2,041; ga.population 0.1*n = 3; "
        "ga.mutation log(n)/n = 0.113373; ea.parents log2(n) = 5; ea.children max(4,n/10) = 4; "
        "ea.mutation 1/n = 0.0333333; gomea.population 2*sqrt(n) = 11"
    )


def test_a_count_shares_the_trials_of_its_value(load):
    def key(text):
        (point,) = load(STUDY + text).points
        return cell_key(point, point.algorithms["ga"], ())

    assert key("population: 2*n\nevaluations: n^2") == key("population: 16\nevaluations: 64")


def test_a_problem_has_its_own_swept_budget(load):
    study = load(
        "problems: {onemax: {n: 9, sweep: {evaluations: [n, n^2, 7]}}, labs: {n: 5}}\nalgorithms: [rls]"
    )
    assert [point.evaluations for point in study.points] == [9, 81, 7, 5000]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("population: n-8", "population: n-8 must be at least 1, not 0 (where n is 8)"),
        ("evaluations: n^n^n", "evaluations: n^n^n has no finite value where n is 8"),
        ("evaluations: n^20", "evaluations: n^20 must be at most the limit of 1,000,000,000,000, not"),
        ("trials: 2*n", "trials: must be a whole number, not '2*n'"),
    ],
)
def test_a_bad_count_is_explained(refusal, line, cause):
    (message,) = refusal(STUDY + line)
    assert message.startswith(f"3: {cause}")


def test_a_count_needs_instances_of_one_size(refusal, tmp_path):
    for n in (3, 4):
        (tmp_path / f"{n}.cnf").write_text(f"p cnf {n} 1\n1 {n} 0\n")
    (message,) = refusal(
        "problem: {type: file, format: dimacs, path: '*.cnf'}\nalgorithms: [ea]\nevaluations: 10*n"
    )
    assert "10*n needs one n, but the instances have from 3 to 4 loci" in message


def test_a_rate_that_is_0_only_at_another_n_does_not_converge():
    config = {"problem": {"type": "onemax", "n": 8}, "trials": 5, "evaluations": 300, "population": 2}
    algorithms = {"a": {"type": "ga", "mutation": "log(n)/n^2"}, "b": {"type": "ga", "mutation": "n-8"}}
    converged = me.run(config | {"algorithms": algorithms}, workers=1, quiet=True).trials["converged_at"]
    assert np.isfinite(converged).tolist() == [False] * 5 + [True] * 5


def test_a_search_takes_expressions():
    best = me.maximize(sum, 30, evaluations="2*n+1", algorithm={"type": "ga", "population": "0.1*n"})
    assert best.evaluations == 61
    assert len(me.Optimizer(30, {"type": "ga", "population": "0.1*n"}).ask()) == 3
    with pytest.raises(me.InputError, match=r"evaluations: .* write \* in each product"):
        me.maximize(sum, 30, evaluations="2n")
