"""Rates that are written as a multiple of 1/n."""

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.config.writer import config_text
from maxent_eda.dynamics import GenotypeMap

STUDY = "problem: {type: onemax, n: 8}\nalgorithms: [ga, maxent]\n"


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
        ("1/8", "must be a number, not '1/8'; write 0.125"),
        ("5", "must be at most 1, not 5; for 5% write 0.05"),
        ("2,5/n", "must be written like 0.01, 1/n or 2.5/n, not '2,5/n'; use a decimal point"),
        ("-1/n", "must be written like 0.01, 1/n or 2.5/n, not '-1/n'"),
        ("1/L", "must be written like 0.01, 1/n or 2.5/n, not '1/L'"),
        ("1/(2n)", "must be written like 0.01, 1/n or 2.5/n, not '1/(2n)'"),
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
