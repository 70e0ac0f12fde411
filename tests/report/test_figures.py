import itertools
from dataclasses import replace

import numpy as np
import pytest

from maxent_eda.engine.trials import checkpoints
from maxent_eda.report.figures import curves, details, ecdf, gallery, lettering, ranks, style, sweep
from maxent_eda.report.figures.axis import log_ticks
from maxent_eda.report.figures.gallery import draw_figures
from maxent_eda.report.figures.grid import MAX_PANELS
from maxent_eda.report.figures.panels import split_into_panels
from maxent_eda.report.labels import name_points
from maxent_eda.report.outputs import write_outputs
from maxent_eda.report.results import read_results
from maxent_eda.report.study import Ranking
from tests.report.simulated import (
    AWKWARD_LABELS,
    SimulatedRun,
    grid,
    point,
    run_of,
    sweep_of,
    trials_ending_at,
)

# matplotlib warns of a letter that it cannot draw, and of a layout that does not fit.
pytestmark = pytest.mark.filterwarnings("error")
FINALS = np.random.default_rng(0).random((12, 20))


def laid_out(page):
    """The figure, checked to have its legend and axes on the page and apart."""
    with style.our_style():
        page.get_layout_engine().execute(page)
        boxes = [part.get_tightbbox() for part in (*page.axes, *page.legends, *page.texts)]
    assert all(page.bbox.padded(1).contains(*corner) for box in boxes for corner in box.corners())
    assert not any(one.overlaps(other) for one, other in itertools.combinations(boxes, 2))
    return page


@pytest.fixture
def drawn(monkeypatch):
    """The figures that would be saved."""
    figures = []

    def keep(page, stem, formats):
        figures.append(laid_out(page))
        stem.with_suffix(".png").touch()  # The page embeds it.

    monkeypatch.setattr(gallery, "save_figure", keep)
    return figures


def draw_point(results):
    return laid_out(curves.draw_point(results.points[0]).figure)


def draw_sweep(points):
    return laid_out(sweep.draw_sweep(split_into_panels(points)))


def solved_at(times, budget=1000):
    """Trials that go from 0.7 to the optimum of 1 at these evaluations; 0 is never."""
    times = np.array(times)
    trials = trials_ending_at(np.where(times, 1.0, 0.7), 1.0, budget, steps=2)
    at = np.stack([np.ones_like(times), np.where(times, times, 2)], axis=1).ravel()
    to = np.stack([np.full(len(times), 0.7), trials.best_fitness], axis=1).ravel()
    return replace(trials, improvement_at=at, improvement_to=to, evaluations_to_optimum=times)


def markers(axes):
    """Where the rows of a panel have their markers."""
    return [line.get_xdata()[0] for line in axes.lines if line.get_marker() != "None"]


def bars(axes):
    return [segment[:, 0].tolist() for segment in axes.collections[1].get_segments() if len(segment)]


def texts(parts):
    return [part.get_text() for part in parts]


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
@pytest.mark.parametrize(("is_known", "title"), [(True, "Mean gap"), (False, "Fitness minus the baseline")])
def test_algorithms_that_the_table_separates_look_separated(drawn, scale, is_known, title):
    landscapes = 100 * FINALS[0]
    finals = {"a": landscapes - 2 - FINALS[1], "b": landscapes - 1 - FINALS[2]}
    trials = {
        label: trials_ending_at(scale * best, scale * landscapes if is_known else np.nan, tolerance=0)
        for label, best in finals.items()
    }
    results = read_results(SimulatedRun([point(trials)]))
    assert results.summary["best_ci_low"][1] < results.summary["best_ci_high"][0]
    drawn.append(draw_point(results))
    axes = drawn[0].axes[1]
    expected = results.summary["gap_mean"] if is_known else [0, *results.comparisons["difference"]]
    assert markers(axes) == list(expected) and axes.get_xlabel().startswith(title)
    low, high = bars(axes)[-1]
    assert not low <= markers(axes)[0] <= high
    assert abs(np.diff(markers(axes))[0]) > np.ptp(axes.get_xlim()) / 2
    assert texts(axes.texts) == ["a", "baseline", "b", "better"]


def test_differences_are_from_the_chosen_baseline(drawn):
    run = run_of({"a": FINALS[0], "b": FINALS[0] + 1, "c": FINALS[0] + 3})
    for baseline in ("b", "all"):
        drawn.append(draw_point(read_results(run, baseline=baseline)))
    assert [markers(page.axes[1]) for page in drawn] == [pytest.approx([-1, 0, 2]), pytest.approx([0, 1, 3])]


def test_one_point_shows_the_metric_in_force(drawn):
    times = {"quick": [40, 60] * 5, "slow": [800, 900] * 5, "never": [0] * 10}
    run = SimulatedRun([point({label: solved_at(each) for label, each in times.items()})])
    for metric in ("evaluations", "aocc"):
        drawn.append(draw_point(read_results(run, metric)))
    by_ert, by_aocc = (page.axes[1] for page in drawn)
    assert markers(by_ert) == [50, 850, by_ert.get_xticks()[-1]] and by_ert.get_xscale() == "log"
    assert texts(by_ert.get_xticklabels())[-1] == "∞"
    assert markers(by_aocc) == pytest.approx([0.951, 0.151, 0])


@pytest.mark.parametrize(("least", "scale"), [(0.5, "linear"), (0.001, "log"), (0, "symlog")])
def test_a_poor_algorithm_does_not_squeeze_the_others_gaps(drawn, least, scale):
    gaps = [least, max(2 * least, 0.01), 2]
    results = read_results(run_of({str(gap): [-gap] * 3 for gap in gaps}, optimum=0.0))
    drawn.append(draw_point(results))
    axes = drawn[0].axes[1]
    left, right = axes.get_xlim()
    assert axes.get_xscale() == scale and markers(axes) == pytest.approx(gaps) and left < least < 2 < right


def test_gaps_that_are_all_zero_get_a_plain_axis(drawn):
    drawn.append(draw_point(read_results(run_of({"a": [1, 1], "b": [1, 1]}, optimum=1.0))))
    assert drawn[0].axes[1].get_xticks().tolist() == [0]  # No gap is negative.


def test_each_problem_has_its_own_panel_and_quantity(drawn, tmp_path):
    problems = {"nk": (0.7, 1.0), "onemax": (900, 1000), "labs": (4, np.nan)}
    points = [
        point(
            {"a": trials_ending_at([best] * 3, optimum), "b": trials_ending_at([best / 2] * 3, optimum)},
            swept={"problem": {"type": kind, "n": 10}},
            problem={"type": kind, "n": 10},
        )
        for kind, (best, optimum) in problems.items()
    ]
    listed = draw_figures(read_results(SimulatedRun(points)), tmp_path)
    assert [each.stem.name for each in listed] == ["figure", "curves", "ranks", "ecdf"]
    assert "Left out, for lack of bounds: labs." in drawn[3].get_suptitle()
    panels = {axes.get_title(): markers(axes) for axes in drawn[0].axes}
    assert panels == {"nk": pytest.approx([0.3, 0.65]), "onemax": [100, 550], "labs": [0, -2]}
    assert [axes.get_xlabel().split()[1] for axes in drawn[0].axes] == ["gap", "gap", "minus"]
    assert texts(drawn[2].axes[0].texts) == ["a (1.00)", "b (2.00)"]


@pytest.mark.parametrize(
    ("swept", "panels"),
    [
        (grid(**{"problem.id": [1, 2]}), [("F1", None), ("F2", None)]),
        (grid(**{"problem.k": [1, 2]}), [("", "problem.k")]),
        (grid(**{"problem.path": ["a", "b"]}), [("problem.path=a", None), ("problem.path=b", None)]),
        (
            [{"problem": "a"}, *grid(problem=["b"], **{"problem.n": [8, 16]})],
            [("a", None), ("b", "problem.n")],
        ),
        (
            grid(problem=["a", "b"], x=range(20), y=range(20)),
            [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")],
        ),
    ],
)
def test_problems_never_share_a_panel(swept, panels):
    [one] = read_results(run_of({"a": FINALS[0]})).points
    settings = [one.settings.model_copy(update={"swept": each}) for each in swept]
    names = name_points(settings)
    points = [replace(one, settings=each, names=name) for each, name in zip(settings, names, strict=True)]
    assert [(panel.title, panel.key) for panel in split_into_panels(points)] == panels


def test_past_the_limit_the_caption_says_that_problems_are_left_out(monkeypatch):
    shown = []
    monkeypatch.setattr(gallery, "draw_rows", shown.extend)
    run = sweep_of(grid(problem=[f"p{i}" for i in range(40)]), labels=["a"], optimum=np.nan)
    figure = gallery._draw_main(read_results(run).points)
    assert len(shown) == MAX_PANELS and f"{MAX_PANELS} of 40 problems" in figure.caption


def test_scaling_shows_fits_and_unsolved_sizes(drawn, tmp_path):
    points = [
        point(
            {"square": solved_at([n**2] * 6), "cube": solved_at([n**3 if n < 16 else 0] * 6)},
            swept={"problem.n": n},
        )
        for n in (4, 8, 16)
    ]
    listed = draw_figures(read_results(SimulatedRun(points), "evaluations"), tmp_path)
    assert listed[2].stem.name == "scaling" and "no trial solved" in listed[2].caption
    for page in (drawn[0], drawn[2]):
        [axes] = page.axes
        square, cube, unsolved = (line.get_xydata().tolist() for line in axes.lines[:3])
        assert square == [[4, 16], [8, 64], [16, 256]] and cube[:2] == [[4, 64], [8, 512]]
        assert np.isnan(cube[2][1]) and unsolved == [[16, axes.get_yticks()[-1]]]
    assert (axes.get_xscale(), axes.get_yscale()) == ("log", "log")
    assert [line.get_ydata() for line in axes.lines[3:]] == [
        pytest.approx([16, 64, 256]),
        pytest.approx([64, 512]),
    ]
    assert [text.split()[0] for text in texts(axes.get_legend().get_texts())] == ["3.00*", "2.00"]


def test_a_sweep_that_is_never_solved_is_drawn(drawn):
    run = SimulatedRun([point({"a": solved_at([0, 0])}, swept={"x": x}) for x in (1, 2)])
    drawn.append(draw_sweep(read_results(run, "evaluations").points))
    [axes] = drawn[0].axes
    assert texts(axes.get_yticklabels()) == ["∞"] and axes.get_xlim()[0] < 1 < 2 < axes.get_xlim()[1]


def test_the_ecdf_holds_a_point_level_beyond_its_budget():
    cases = {100: [10, 0], 1000: [20, 500]}
    run = SimulatedRun(
        [
            point({"a": solved_at(times, budget)}, swept={"evaluations": budget}, evaluations=budget)
            for budget, times in cases.items()
        ]
    )
    shares = ecdf.aggregated_ecdf(read_results(run).points, "a", np.array([5, 10, 100, 1000]))
    assert shares == pytest.approx([0, 0.25, 0.5, 0.75])


@pytest.mark.parametrize(
    ("means", "friedman_p", "groups"),
    [
        ([1, 1.5, 2.2, 4, 4], 0.01, [(0, 1), (1, 2), (3, 4)]),
        ([1, 1.2, 1.9, 5], 0.01, [(0, 2)]),
        ([1, 3], 0.01, []),
        ([1, 2.5, 4], 0.2, [(0, 2)]),
    ],
)
def test_bars_join_the_ranks_that_are_not_told_apart(means, friedman_p, groups):
    assert ranks.undivided_groups(means, Ranking({}, 1.0, friedman_p)) == groups


def test_entropy_is_drawn_for_those_that_have_it(drawn, tmp_path):
    falling = np.linspace(1, 0, len(checkpoints(1000)))
    trials = {
        label: replace(trials_ending_at(FINALS[0]), entropy=np.tile(values, (20, 1)))
        for label, values in {"climber": falling * np.nan, "ga": falling}.items()
    }
    results = read_results(SimulatedRun([point(trials)]))
    results.record = ["entropy"]
    assert [each.stem.name for each in draw_figures(results, tmp_path)] == ["figure", "entropy"]
    [line], legend = drawn[1].axes[0].lines, drawn[1].legends[0]
    assert line.get_ydata() == pytest.approx(falling) and texts(legend.get_texts()) == ["ga"]
    assert line.get_color() == legend.legend_handles[0].get_color() == style.series_style(1)["color"]


@pytest.mark.parametrize(("unit", "title"), [(1, "Mean rate"), (1e300, "Mean rate\n(in units of 1e300)")])
def test_a_recorded_attribute_is_drawn_if_any_algorithm_has_it(drawn, tmp_path, unit, title):
    rising = np.linspace(1, 2, len(checkpoints(1000)))
    attributes = np.tile([rising * np.nan, rising * unit], (20, 1, 1))
    trials = {"ga": trials_ending_at(FINALS[0])}
    trials["mine"] = replace(trials["ga"], attributes=attributes)
    results = read_results(SimulatedRun([point(trials)]))
    results.record = ["unset", "rate"]
    assert [each.stem.name for each in draw_figures(results, tmp_path)] == ["figure", "rate"]
    [line] = drawn[1].axes[0].lines
    assert line.get_ydata() == pytest.approx(rising)
    assert texts(drawn[1].legends[0].get_texts()) == ["mine"]
    assert drawn[1].get_supylabel() == title


def test_curves_show_the_target_as_a_dotted_line():
    def levels(**view):
        [axes] = read_results(run_of({"a": FINALS[0]}), **view).figure("curves").axes
        return {line.get_ydata()[0] for line in axes.lines if line.get_color() == style.GREY}

    assert levels(target=0.5) - levels() == {0.5}


def test_figures_of_an_earlier_view_are_removed(tmp_path):
    write_outputs(sweep_of([{"population": 10}, {"population": 20}], folder=tmp_path))
    assert (tmp_path / "ranks.pdf").exists()
    write_outputs(run_of({"a": FINALS[0]}, folder=tmp_path))
    assert sorted(path.name for path in tmp_path.glob("*.p??")) == ["figure.pdf", "figure.png"]


def test_a_logarithmic_axis_has_at_least_two_ticks():
    rng = np.random.default_rng(0)
    for low, ratio, most in zip(
        *10 ** rng.uniform([[-9], [0.03]], [[9], [6]], (2, 300)), rng.integers(2, 8, 300), strict=True
    ):
        ticks = log_ticks(low, low * ratio, most)
        assert 2 <= len(ticks) <= most + 2 and low <= ticks[0] < ticks[-1] <= low * ratio


def test_a_long_name_is_broken_between_its_words():
    assert lettering.wrapped("F15 LeadingOnesRuggedness1", 16) == "F15 LeadingOnes\nRuggedness1"


@pytest.mark.parametrize(
    ("estimated", "noise", "title"),
    [
        (False, 0, "Fitness, best so far"),
        (True, 0, "Best noisy value so far"),
        (False, 0.5, "True value of recommended string"),
    ],
)
def test_curves_say_what_they_show_under_noise(drawn, estimated, noise, title):
    trials = replace(trials_ending_at(FINALS[0], optimum=1.0), estimated=np.full(20, estimated))
    run = SimulatedRun([point({"a": trials}, problem={"type": "onemax", "noise": noise})])
    points = read_results(run).points
    drawn.append(laid_out(curves.draw_point(points[0]).figure))
    assert drawn[0].axes[0].get_ylabel() == title
    [plots] = details.detail_plots(points, with_curves=True)
    assert f">{title}</text>" in plots["Mean curves, with 95% bands"]
    assert ("Share solved" in plots) != estimated


def test_every_label_is_in_the_legend_with_its_own_style(drawn):
    labels = [*AWKWARD_LABELS, "a long label " * 5, "x" * 300, "y", "z"]
    drawn.append(draw_point(read_results(run_of(dict(zip(labels, FINALS, strict=True)), optimum=1.0))))
    legend = drawn[0].legends[0]
    texts = [text.get_text() for text in legend.get_texts()]
    assert len(set(texts)) == 12 and texts[:8] == [lettering.plain(label) for label in AWKWARD_LABELS]
    assert len({(key.get_marker(), key.get_color()) for key in legend.legend_handles}) == 12


@pytest.mark.parametrize(
    "values", [[f"{'x ' * 60}{i}{' y' * 60}" for i in range(3)], [2024010101, 2024010102]]
)
def test_shortened_labels_and_swept_values_stay_distinct(drawn, values):
    labels = [f"{'a ' * 60}{i}{' b' * 60}" for i in range(2)]
    points = read_results(sweep_of(grid(x=values), labels)).points
    drawn.append(laid_out(curves.draw_point(points[0]).figure))
    drawn.append(draw_sweep(points))
    assert [len({text.get_text() for text in page.legends[0].get_texts()}) for page in drawn] == [2, 2]
    assert len({text.get_text() for text in drawn[1].axes[0].get_xticklabels()}) == len(values)


def test_too_many_algorithms_are_tabulated_but_not_drawn(drawn, tmp_path, caplog):
    tables = write_outputs(run_of({f"a{i}": FINALS[0, :2] for i in range(61)}, folder=tmp_path))
    assert (len(drawn[0].legends[0].get_texts()), len(tables.summary["algorithm"])) == (60, 61)
    assert "only the first 60 algorithms" in caplog.text


def test_a_letter_that_no_font_has_becomes_its_code_point():
    assert lettering.plain("μ \U00013000\t") == "μ [U+13000][U+0009]"


@pytest.mark.parametrize(
    ("swept", "x_titles"),
    [
        (grid(population=[1000, 10, 100]), ["population"]),
        (grid(kind=["a", "b", "c"], population=[10, 20]), ["population"] * 3),
        (grid(selection=[{"type": "truncation", "keep": 0.2}, {"type": "tournament"}, None]), ["selection"]),
        (grid(a=[1, 2, 3], b=[1, 2], c=[True, False], d=[7]), ["", "", "a", "a"]),
        (grid(a=range(6), b=range(6), c=range(6)), ["a", "b", "c"]),
    ],
)
def test_a_sweep_gets_panels_that_suit_its_keys(drawn, swept, x_titles):
    drawn.append(draw_sweep(read_results(sweep_of(swept)).points))
    assert [axes.get_xlabel() for axes in drawn[0].axes] == x_titles


@pytest.mark.parametrize(("optimum", "column"), [(2.0, "gap_mean"), (np.nan, "best_mean")])
def test_a_sweep_plots_the_summary_in_order_of_the_key(drawn, optimum, column):
    tables = read_results(sweep_of(grid(population=[1000, 10, 100]), optimum=optimum))
    drawn.append(draw_sweep(tables.points))
    x, y = drawn[0].axes[0].lines[1].get_data()
    assert x.tolist() == [10, 100, 1000] and y.tolist() == tables.summary[column][[3, 5, 1]].tolist()
