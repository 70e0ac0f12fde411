"""Results say the same whatever the size of the fitness."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from maxent_eda.report.figures import details
from maxent_eda.report.figures.curves import draw_point
from maxent_eda.report.figures.scale import AxisScale
from maxent_eda.report.figures.style import new_figure
from maxent_eda.report.latex import latex_files
from maxent_eda.report.results import read_results
from maxent_eda.report.text import summary_text
from maxent_eda.stats.intervals import Moments
from tests.report.simulated import SimulatedRun, point, trials_ending_at

pytestmark = pytest.mark.filterwarnings("error")

# Whole numbers up to 17 in size, so that at 1e307 some differences and gaps overflow, but not their means.
FINALS = {
    "ga": [-15, 3, 2, -4, 10, 5, -16, 1, 14, -2, 3, 6] * 2,
    "eda": [16, 9, 3, 8, 17, 4, 15, 12, 14, 5, 17, 11] * 2,
}


def results_at(scale=1.0, offset=0.0, finals=FINALS, optimum=17, sweep=1, **settings):
    def moved(best):
        trials = trials_ending_at(best, optimum, tolerance=0)
        steps = np.floor(trials.improvement_to)
        return replace(
            trials,
            best_fitness=offset + scale * trials.best_fitness,
            optimum=offset + scale * trials.optimum,
            random_mean=offset + scale * np.floor(trials.random_mean),
            tolerance=np.full(len(best), scale * 1e-14),
            improvement_to=offset + scale * steps,
            population_mean=offset + scale * np.full_like(trials.population_mean, 16),
        )

    by_label = {label: moved(best) for label, best in finals.items()}
    swept = [{"x": x} for x in range(sweep)] if sweep > 1 else [{}]
    return read_results(SimulatedRun([point(by_label, swept=each, **settings) for each in swept]))


@pytest.mark.parametrize("instances", [None, 8])
@pytest.mark.parametrize("scale", [2.0**700, 2.0**-700, 1e307, 2.0**-1050])
def test_tables_scale_with_the_fitness(scale, instances):
    plain, scaled = results_at(instances=instances), results_at(scale, instances=instances)
    for name in ("curves", "summary", "comparisons"):
        for column, values in getattr(plain, name).items():
            found = getattr(scaled, name)[column]
            if re.search("mean|best_|(?<!ert_)ci_|difference", column):
                assert found / scale == pytest.approx(values, rel=1e-6, abs=1e-6), column
            else:
                np.testing.assert_array_equal(found, values)


@pytest.mark.parametrize("exponent", [200, -200, 307, -315])
def test_the_terminal_and_latex_show_the_same_digits(exponent):
    def numbers(text):
        text = text.replace(r"\times10^{", "e")
        return np.array(re.findall(r"-?\d+(?:\.\d+)?(?:e[-+]?\d+)?", text), float)

    scale = float(f"1e{exponent}")
    for write in (summary_text, lambda results: latex_files(results)["summary.tex"]):
        plain, scaled = numbers(write(results_at())), numbers(write(results_at(scale)))
        differs = plain != scaled
        assert differs.sum() >= 8 and scaled[differs] / scale == pytest.approx(plain[differs], rel=1e-6)
    assert "eda beats ga by" in summary_text(results_at(scale))


@pytest.mark.parametrize(
    ("scale", "finals", "sentence"),
    [
        (1e307, {"ga": [-15, -16] * 4, "eda": [17] * 8}, "eda beats ga, by more than the largest float"),
        (5e-324, {"ga": [0] * 24, "eda": [0, 0, 1] * 8}, "eda beats ga by"),
    ],
)
def test_a_difference_that_no_float_holds_keeps_its_verdict(scale, finals, sentence):
    assert sentence in summary_text(results_at(scale, finals=finals, optimum=np.nan))


@pytest.mark.parametrize(("offset", "error"), [(1e13, 0.06), (-1e13, 0.06), (1e15, 0.6)])
def test_an_offset_hides_no_difference(offset, error):
    for finals in (FINALS, {"ga": [1], "eda": [2]}):
        rows = summary_text(results_at(offset=offset, finals=finals)).splitlines()[1:3]
        means = [float(row.split()[1]) - offset for row in rows]
        expected = [np.mean(best) for best in finals.values()]
        assert means == pytest.approx(expected, abs=error)


def test_close_means_without_intervals_are_told_apart():
    assert "1.0000000020" in summary_text(results_at(1e-9, 1.0, {"ga": [1], "eda": [2]}))


def test_moments_follow_values_that_grow_from_chunk_to_chunk():
    values = np.array([0, 0, 1e-300, 3e-300, 0.01, 0.03, 1, 7, -2, 4])
    moments = Moments(1)
    for chunk in (1e200 * values).reshape(-1, 2, 1):
        moments.add(chunk)
    expected = values.mean(), *stats.ttest_1samp(values, 0).confidence_interval()
    assert moments.intervals()[:, 0] / 1e200 == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("values", "title", "places"),
    [
        ([0.5, 1e9, np.inf], "f", [0.5, 1e9, np.inf]),
        ([0.3, 0.1 + 0.2], "f", [0.3, 0.3]),
        ([-1.5e308, 1e308], "f\n(in units of 1e308)", [-1.5, 1]),
        ([5e-324, 0], "f\n(in units of 1e-324)", [4.9406564584, 0]),
        ([1e13 + 16, 1e13 + 32], "f\n(counted from 1e+13)", [16, 32]),
        ([-1234567891, -1234567890], "f\n(counted from -1234568000)", [109, 110]),
    ],
)
def test_an_axis_says_how_to_read_it(values, title, places):
    scale = AxisScale.of([values])
    assert scale.title("f") == title and scale.place(values) == pytest.approx(places)


def heights(**change):
    """Where the figures and the page's plots put their lines, as shares of each axis."""
    results = results_at(sweep=2, optimum=np.nan, **change)
    points = results.points
    pages = [draw_point(points[0]).figure, results.figure("figure")]
    with new_figure() as (page, [axes]):
        details.plot_distribution(axes, points[0])
        pages.append(page)
    places = []
    for page in pages:
        page.draw_without_rendering()
        for axes in page.axes:
            lines = [line.get_xydata() for line in axes.lines if line.get_transform() is axes.transData]
            places += [axes.transLimits.transform(line).ravel() for line in lines]
    return np.concatenate(places)


def test_plots_have_the_same_shape_at_any_size():
    plain = heights()
    for change in ({"scale": 1e307}, {"scale": 1e-315}, {"offset": 1e13}):
        assert heights(**change) == pytest.approx(plain, abs=0.005)
