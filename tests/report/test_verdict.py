"""What the sentences and the overview say, by metric."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.report.content.overview import overview_table, wins_table
from maxent_eda.report.content.tuning import choices_table, tried_table
from maxent_eda.report.display import short_count_text
from maxent_eda.report.latex import latex_files
from maxent_eda.report.outputs import write_outputs
from maxent_eda.report.results import read_results
from maxent_eda.report.text import WIDTH, summary_text
from maxent_eda.store.manifest import StoredTuning, Tried
from tests.report.simulated import AWKWARD_LABELS, SimulatedRun, point, trials_ending_at

CASES = Path(__file__).parents[1] / "cases"
SPREAD = np.arange(90, 110)
SHUFFLED = np.random.default_rng(0).permutation(SPREAD)
NEVER = 0 * SPREAD


def solved_at(times, unsolved_fitness=0.5, optimum=1.0):
    """Trials that reach the optimum at these evaluations, or not at all for 0."""
    trials = trials_ending_at(np.where(times, 1.0, unsolved_fitness), optimum)
    return replace(trials, evaluations_to_optimum=np.array(times) * (optimum == 1))


def at(times, **settings):
    return point({label: solved_at(each) for label, each in times.items()}, stop_at_optimum=True, **settings)


def problems(all_times, **settings):
    return [at(times, swept={"problem": f"p{index}"}, **settings) for index, times in enumerate(all_times)]


def results_of(*points, **view):
    return read_results(SimulatedRun(list(points), chunk=100), **view)


def text_of(*points, **view):
    return summary_text(results_of(*points, **view))


def overview_of(*points, **view):
    results = results_of(*points, **view)
    table = overview_table(results, "bold")
    return {
        name: [f"{'*' if cell.is_best else ''}{cell.text}{cell.mark}" for cell in cells]
        for name, *cells in [*table.rows, *table.footer]
    }


def text_of_case(name):
    return summary_text(me.run(CASES / f"{name}.yaml", workers=1, quiet=True))


def test_fifty_evaluations_against_1328_is_a_tested_difference():
    text = text_of_case("runtime-tie")
    assert re.search(r"hill-climber is faster than ga by a factor of 2\d\.\d in ERT .*Holm p = 1.9e-09", text)
    assert not re.search(r"\btie|same|share the best", text)


def test_trials_that_converged_are_named():
    text = text_of_case("converged")
    assert "converged early, and could make no new string: ga (3 of 50 trials)" in text
    assert "ERT of 1,033" in text and "restart: true" in text


def test_mixed_problems_have_short_names_and_ranks():
    text = text_of_case("mixed-problems")
    assert text.startswith("Over 3 problems, by mean best fitness, the best mean rank goes to hill-climber")
    assert re.findall(r"(?m)^(\S+) +\*?[\d.]+  ", text)[:3] == ["nk", "onemax", "trap"]
    assert "{" not in text and "independent" not in text


@pytest.mark.parametrize(
    ("other", "sentence"),
    [
        (4 * SPREAD, "eda is slower than ga by a factor of 4.00 in ERT"),
        (SPREAD // 10 * 2, "eda is faster than ga by a factor of 5.24 in ERT"),
        (NEVER, "eda is slower than ga: eda solved 0 of 20 trials, and ga 20"),
        (
            SHUFFLED,
            "No detectable difference between eda and ga in evaluations to the optimum (ERT ratio 1.00;",
        ),
        (SHUFFLED, "Detecting no difference does not show that there is none"),
        (
            np.where(SPREAD < 92, SPREAD, 0),
            "infinite with fewer than 5 successes: eda (solved 2 of 20 trials)",
        ),
    ],
)
def test_the_verdict_on_running_times(other, sentence):
    text = text_of(at({"ga": SPREAD, "eda": other}))
    assert sentence in text and not re.search(r"\btie|equal|\bnan\b", text)


def test_where_nobody_solved_fitness_speaks():
    trials = {"ga": solved_at(NEVER, SPREAD / 1000), "eda": solved_at(NEVER, SHUFFLED / 200)}
    text = text_of(point(trials, stop_at_optimum=True))
    assert "No trial reached the optimum within 1,000 evaluations" in text and "eda beats ga by" in text
    unsolved = point(trials, stop_at_optimum=True, swept={"problem": "hard"})
    text = text_of(unsolved, *problems([{"ga": SPREAD, "eda": 2 * SPREAD}]))
    assert "worse at 1, neither solved at 1" in text and "best mean fitness there: eda at hard" in text


def test_infeasible_means_do_not_lead():
    finals = {"ga": [-np.inf, -np.inf, -np.inf], "eda": [1.0, 2.0, -np.inf]}
    text = text_of(point({label: trials_ending_at(np.array(best)) for label, best in finals.items()}))
    assert "No algorithm has a finite mean best fitness." in text and "share the best" not in text


def test_one_algorithm_is_not_ranked_where_it_solved_nothing():
    assert text_of(*problems([{"ga": 2 * SPREAD}, {"ga": 0 * SPREAD}])).endswith("at 1 of the 2 problems.")


def test_a_point_without_an_optimum_is_judged_by_fitness():
    trials = {"ga": solved_at(NEVER, 0.25, np.nan), "eda": solved_at(NEVER, 0.5, np.nan)}
    points = [*problems([{"ga": SPREAD, "eda": NEVER}]), point(trials, swept={"problem": "open"})]
    assert "because the optimum is not known. (At open.)" in text_of(*points, metric="evaluations")
    assert overview_of(*points, metric="evaluations")["open (fitness)"] == ["0.25", "*0.5+"]


def test_the_verdict_on_the_aocc():
    text = text_of(at({"ga": NEVER, "eda": SPREAD}), metric="aocc")
    assert "eda has the highest mean AOCC" in text and "eda beats ga in AOCC by" in text


FIVE = {"a": 2 * SPREAD, "b": SPREAD, "c": SHUFFLED + 1, "d": np.where(SPREAD < 95, SPREAD, 0), "e": NEVER}


@pytest.mark.parametrize(
    ("baseline", "row"),
    [
        (None, ["199", "*100+", "100+", "(3,092)-", "inf-"]),
        ("c", ["199-", "*100~", "100", "(3,092)-", "inf-"]),
        ("all", ["199-", "*100", "100~", "(3,092)-", "inf-"]),
    ],
)
def test_marks_compare_with_the_baseline_or_else_the_best(baseline, row):
    table = overview_of(*problems([FIVE] * 2), baseline=baseline)
    assert table["p0"] == row and table["mean rank"] == ["3.00", "*1.00", "2.00", "4.00", "5.00"]


def test_all_pairs_are_counted_from_both_sides():
    times = {"a": 2 * SPREAD, "b": SPREAD, "c": 3 * SPREAD}
    points = problems([times] * 2)
    results = results_of(*points, baseline="all")
    table = overview_of(*points, baseline="all")
    assert (table["pairs won"], table["pairs lost"]) == (["2", "4", "0"], ["2", "0", "4"])
    rows = wins_table(results.points).rows
    assert rows == [["a", "", "0", "2"], ["b", "2", "", "2"], ["c", "0", "0", ""]]


def test_of_many_pairs_only_the_leaders_get_sentences():
    text = text_of(at(FIVE), baseline="all")
    assert "the pairs with b; the report's table has all 10" in text and text.count("Holm p") == 4


def test_ranks_lead_and_name_those_within_the_critical_difference():
    lines = text_of(*problems([{"a": 2 * SPREAD, "b": SPREAD, "c": 3 * SPREAD}] * 8)).splitlines()
    assert "best mean rank goes to b (1.00), followed by a (2.00) and c (3.00)" in lines[0]
    assert lines[2] == "a is within the critical difference (1.17) of b, so not shown to rank worse."


def sizes():
    return [
        at(
            {"a": n * n * SPREAD // 100, "b": n * SPREAD * (n < 8)},
            swept={"problem.n": n},
            problem={"type": "nk", "n": n},
        )
        for n in (2, 4, 8)
    ]


def test_sizes_that_are_listed_as_problems_are_not_independent_either():
    listed = [
        at({"a": 2 * SPREAD, "b": SPREAD}, swept={"problem": f"{kind}-{n}"}, problem={"type": kind, "n": n})
        for kind in ("onemax", "hiff")
        for n in (8, 16)
    ]
    assert "sizes or settings of 2 problems, not independent problems" in text_of(*listed)
    assert "independent" not in text_of(*listed[::2])


@pytest.mark.parametrize("points", [1, 2])
def test_the_verdict_says_what_an_ert_assumes_where_a_failure_would_be_costly(points, tmp_path):
    times = {"quick": SPREAD // 2, "slow": 3 * SPREAD, "failing": np.append(0, SPREAD[1:] // 90)}
    results = write_outputs(SimulatedRun(problems([times] * points), tmp_path))
    sentence = "interval then assumes that no rare trial is stuck"
    (line,) = (line for line in summary_text(results).splitlines() if sentence in line)
    assert "for quick" in line and "slow" not in line and "failing" not in line
    assert sentence in latex_files(results)["summary.tex"]
    assert sentence in (tmp_path / "report.html").read_text(encoding="utf-8")
    assert sentence not in text_of(*problems([{"slow": times["slow"], "failing": times["failing"]}] * points))


def test_sizes_are_not_independent_problems_and_unsolved_ones_are_named():
    text = text_of(*sizes())
    assert "sizes or settings of 1 problem, not independent problems" in text
    assert re.search(r"nk +b +1\.00 +1\.00 to 1\.00 +2, 4 +8\n", text) and "flatters" in text
    assert r"& $2$, $4$ & $8$ \\" in latex_files(results_of(*sizes()))["scaling.tex"]


def test_best_settings_are_those_that_the_algorithm_has():
    points = [
        at(
            {"ga": size * SPREAD + rate, "gomea": SPREAD * (3 - size), "climber": SPREAD},
            swept={"population": size, "mutation": rate},
            algorithms={
                "ga": {"type": "ga", "population": size, "mutation": rate},
                "gomea": {"type": "gomea", "population": size},
                "climber": {"type": "hill-climber"},
            },
        )
        for size in (1, 2)
        for rate in (0, 1)
    ]
    assert re.findall(r"(\w+) does best at (.*), with an ERT", text_of(*points)) == [
        ("ga", "population=1, mutation=0"),
        ("gomea", "population=2"),
    ]


@pytest.mark.parametrize(
    ("kind", "instances", "is_one"),
    [("file", None, True), ("file", 1, True), ("file", 4, False), ("trap", 4, True), ("nk", None, False)],
)
def test_disguises_of_one_instance_are_one_instance(kind, instances, is_one):
    text = text_of(at({"ga": SPREAD}, problem={"type": kind, "shuffle": True}, instances=instances))
    assert ("hold for that instance alone" in text) == is_one


def tuning(label="ga", successes=3, **changes):
    tried = [
        Tried(
            settings={"population": size},
            cell=str(size),
            trials=trials,
            evaluations=9,
            score=score,
            successes=successes,
            chosen=size == 8,
        )
        for size, trials, score in [(2, 5, None), (4, 30, 77.0), (8, 30, 55.0)]
    ]
    settings = {"metric": "evaluations", "bisects": False, "solved_all": True, "at_edge": [], "tried": tried}
    return {label: StoredTuning(**settings | changes)}


@pytest.mark.parametrize(
    ("settings", "note"),
    [
        ({"tuning": tuning()}, None),
        (
            {"tuning": tuning(at_edge=["population"])},
            "edge of its grid, so a better value may lie beyond: ga (population=8)",
        ),
        ({"tuning": tuning(bisects=True, solved_all=False)}, "Bisection found no population"),
        ({"tuning": tuning(bisects=True, solved_all=False, successes=None)}, "needs a known optimum"),
        ({"tuning": tuning(metric="fitness")}, "another metric than the one reported here"),
        ({"tuning": tuning(), "problem": {"type": "file"}}, "Tuning met the same instances"),
    ],
)
def test_what_is_said_of_tuning(settings, note):
    lines = text_of(at({"ga": SPREAD}, **settings)).split("\n\n")[2].splitlines()
    assert "tried 3 configurations on up to 30 trials each, and dropped 1 early" in lines[0]
    assert lines[1] == "It chose population=8 for ga." and "comes from other trials" in lines[2]
    assert note in lines[3] if note else len(lines) == 3


@pytest.mark.parametrize(("metric", "is_another"), [("fitness", False), ("aocc", True)])
def test_where_nobody_solved_tuning_by_fitness_agrees_with_the_verdict(metric, is_another):
    text = text_of(at({"ga": NEVER}, tuning=tuning(metric=metric)))
    assert "what final fitness says" in text and ("another metric" in text) == is_another


def test_the_tables_of_tuning():
    points = results_of(*problems([{"ga": SPREAD}] * 2, tuning=tuning(at_edge=["population"]))).points
    assert choices_table(points).rows[1] == [
        "p1",
        "ga",
        "population=8",
        "at the edge in population",
        "3",
        "1",
    ]
    assert [row[2:5] for row in tried_table(points[0]).rows] == [
        ["dropped early", "ERT", "-"],
        ["", "ERT", "77"],
        ["chosen", "ERT", "55"],
    ]


def test_algorithms_that_are_not_shown_get_no_notes():
    text = text_of(at({"ga": SPREAD, "eda": SPREAD}, tuning=tuning(), told_blocks=["ga"]), only=["eda"])
    assert not re.search(r"\bga\b", text)


@pytest.fixture(scope="module")
def large():
    times = {f"algorithm-{index}": (index + 1) * SPREAD[:6] for index in range(12)}
    return results_of(*problems([times] * 25, tuning=tuning("algorithm-3", at_edge=["population"])))


def test_a_large_study_fits_a_terminal(large):
    text = summary_text(large)
    rows = [line for line in text.splitlines() if line.startswith("p24 ")]
    assert max(map(len, rows)) <= WIDTH and sum(len(re.findall(r" \*?[\d,]+", row)) for row in rows) == 12
    assert "beyond: algorithm-3 at 25 problems." in text and len(text.splitlines()) < 100


@pytest.mark.skipif(
    not shutil.which("pdflatex")
    or subprocess.run(["kpsewhich", "booktabs.sty"], capture_output=True).returncode,
    reason="needs pdflatex and booktabs",
)
def test_each_float_fits_a_page(large, tmp_path):
    awkward = [at(dict.fromkeys(AWKWARD_LABELS, SPREAD), swept={"problem": name}) for name in AWKWARD_LABELS]
    floats = [
        latex_files(large)["overview.tex"],
        latex_files(results_of(*awkward, baseline=AWKWARD_LABELS[-2]))["overview.tex"],
        latex_files(results_of(*sizes()))["scaling.tex"],
    ]
    page = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}" + "\n".join(["", *floats])
    (tmp_path / "page.tex").write_text(page + r"\end{document}", encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "page.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0 and not re.search(b"Float too large|Overfull", done.stdout), done.stdout


def test_the_page_folds_each_problem_and_keeps_names_as_text(tmp_path):
    label = '<i title="x">'
    times = {label: SPREAD, "b": 2 * SPREAD}
    points = [at(times, swept={"problem": name}, tuning=tuning(label)) for name in ("<u>", "plain")]
    write_outputs(SimulatedRun(points, tmp_path))
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<i " not in page and "<u>" not in page
    assert "<details>\n<summary>&lt;u&gt;</summary>" in page and page.count("What tuning tried") == 2


def test_large_counts_keep_three_digits():
    counts = (9999, 10_000, 123_456, 999_600, 4.56e9)
    assert list(map(short_count_text, counts)) == ["9,999", "10.0k", "123k", "1.00M", "4.56G"]


@pytest.mark.parametrize("factor", [0.25, 4])
def test_a_factor_of_speed_lies_within_its_interval(factor):
    text = text_of(at({"ga": SPREAD, "eda": (factor * SHUFFLED).astype(int)}))
    numbers = re.search(r"factor of (\S+) in ERT \(95% interval (\S+) to (\S+);", text).groups()
    mean, low, high = map(float, numbers)
    assert 3.5 < low < mean < high < 4.5


@pytest.mark.parametrize(("gap", "is_tie"), [(4e-7, True), (6e-7, False)])
def test_the_best_of_a_row_are_those_that_rank_first(gap, is_tie):
    """The second was read from a file with six decimals, and only its tolerance covers the gap."""
    trials = {
        "exact": trials_ending_at([0.5 + gap] * 5, tolerance=0.0),
        "rounded": trials_ending_at([0.5] * 5, tolerance=5e-7),
    }
    points = [point(trials, swept={"problem": name}) for name in "pq"]
    overview = overview_of(*points)
    assert overview["mean rank"] == (["*1.50", "*1.50"] if is_tie else ["*1.00", "2.00"])
    assert [cell.startswith("*") for cell in overview["p"]] == [True, is_tie]
    assert ("exact and rounded share the best" in text_of(points[0])) == is_tie
