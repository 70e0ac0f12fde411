"""The trials of a noisy function draw their own noise, and rare noise is noticed."""

import random

import numpy as np
import pytest

import maxent_eda as me

KEEPERS = {
    "generator": "rng = np.random.default_rng(0)\ndef f(x): return rng.normal()",
    "spawning": "rng = np.random.default_rng(0)\ndef f(x): return rng.spawn(1)[0].normal()",
    "method": "draw = np.random.RandomState(0).normal\ndef f(x): return draw()",
    "global": "random.seed(0)\ndef f(x): return random.gauss(0, 1)",
    "numpy's global": "np.random.seed(0)\ndef f(x): return np.random.normal()",
    "closure": "f = (lambda rng: lambda x: rng.random())(random.Random(0))",
    "default": "def f(x, source=[random.Random(0)]): return source[0].random()",
    "class": "class L:\n rng = random.Random(0)\n def __call__(self, x): return self.rng.random()\nf = L()",
    "made on first use": "get = functools.cache(lambda: random.Random(0))\ndef f(x): return get().random()",
    "scipy": "from scipy.stats import norm\nd = norm()\nd.random_state = 0\ndef f(x): return d.rvs()",
    "rarely drawn from": "rng = random.Random(0)\ndef f(x): return rng.random() if x[:3].all() else -1",
}


@pytest.fixture
def study(tmp_path):
    def run(source, folder=None, n=8, noisy="auto", **settings):
        (tmp_path / "mine.py").write_text(f"import functools, random, numpy as np\n{source}")
        problem = {"type": "python", "function": f"{tmp_path}/mine.py:f", "n": n, "noisy": noisy}
        config = {"problem": problem, "evaluations": 80, "algorithms": ["random"]}
        settings = {"workers": 1, "quiet": True} | settings
        return me.run(config, folder and tmp_path / folder, **settings).trials["best_fitness"].tolist()

    return run


@pytest.mark.parametrize("keeper", KEEPERS)
def test_trials_draw_their_own_noise_however_the_study_grew(study, tmp_path, keeper):
    study(KEEPERS[keeper], "first", noisy=True, trials=2)
    grown = study(KEEPERS[keeper], noisy=True, trials=5, reuse=tmp_path / "first")
    assert len(set(grown)) == 5
    assert grown == study(KEEPERS[keeper], noisy=True, trials=5)


def test_workers_draw_the_noise_that_one_process_does(study):
    assert study(KEEPERS["global"], trials=6, workers=2) == study(KEEPERS["global"], trials=6)


def test_the_callers_generators_are_left_as_they_were(study):
    before = random.getstate(), np.random.get_state()
    study("def f(x): return random.random() + np.random.random()", trials=2)
    np.testing.assert_equal((random.getstate(), np.random.get_state()), before)


@pytest.mark.parametrize("noise", ["0", "1e-6 * rng.normal()"])
def test_data_that_is_drawn_on_first_use_is_the_same_in_every_trial(study, noise):
    source = (
        "rng = np.random.default_rng(0)\n"
        "weights = functools.cache(lambda: rng.normal(size=2))\n"
        f"def f(x): return weights() @ x + {noise}"
    )
    assert study(source, n=2, trials=4) == pytest.approx([0.12573] * 4, abs=1e-4)


def test_rare_noise_is_noticed_and_a_grown_study_equals_a_fresh_one(study):
    source = "def f(x, rng): return x.sum() + 100 * (rng.random() < 0.001)"
    settings = {"n": 40, "seed": 4, "evaluations": 500}
    fresh = study(source, trials=20, **settings)
    study(source, "grown", trials=3, **settings)
    assert max(fresh) < 60 and study(source, "grown", trials=20, **settings) == fresh


def test_a_function_that_usually_passes_is_not_reported_as_always_passing(study):
    assert np.mean(study("def f(x, rng): return rng.random() < 0.9", trials=40, evaluations=20)) < 0.93
