import shutil
import string
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from maxent_eda.report.display import percent_text, rounded
from maxent_eda.report.latex import latex_files
from maxent_eda.report.latex_text import IN_PLAIN_LATEX, escape
from maxent_eda.report.results import read_results
from maxent_eda.report.text import summary_text
from tests.report.simulated import AWKWARD_LABELS, SimulatedRun, point, run_of, sweep_of, trials_ending_at

BASE = np.linspace(0, 1, 100)
NOISE = np.tile([-0.1, 0.1], 50)


def summary_latex(results):
    return latex_files(results)["summary.tex"]


def text_of(finals, **settings):
    return summary_text(read_results(run_of(finals, chunk=100, **settings)))


@pytest.mark.parametrize(
    ("shift", "minimize", "verb"),
    [(0.5, False, "beats"), (-0.5, False, "loses to"), (0.5, True, "loses to"), (-0.5, True, "beats")],
)
def test_the_verdict_says_who_wins_and_by_how_much(shift, minimize, verb):
    text = text_of({"ga": BASE, "eda": BASE + shift + NOISE}, minimize=minimize)
    assert f"eda {verb} ga by 0.500 (95% interval 0.480 to 0.520;" in text
    assert f"{'eda' if verb == 'beats' else 'ga'} has the {'lowest' if minimize else 'highest'} mean" in text


@pytest.mark.parametrize(
    ("finals", "sentence"),
    [
        ({"ga": BASE, "eda": BASE + NOISE}, "No detectable difference between eda and ga"),
        ({"ga": BASE, "eda": BASE}, "eda and ga have the same final fitness in all 100 trials"),
        ({"ga": [1.0], "eda": [2.0]}, "One trial cannot show"),
        ({"ga": BASE[:4], "eda": BASE[:4] + 1}, "4 trials are too few for the rank test"),
        ({"ga": BASE}, "nothing to compare"),
        (
            {"ga": BASE, "eda": BASE + np.repeat([0.01, -1], [85, 15])},
            "the mean favours ga, but the rank test favours eda",
        ),
        ({"ga": BASE, "eda": [-np.inf, *BASE[1:] + 1]}, "the mean favours ga, but the rank test favours eda"),
    ],
)
def test_no_winner_is_named_without_evidence(finals, sentence):
    text = text_of(finals)
    assert sentence in text
    assert "beats" not in text and "loses to" not in text and "nan" not in text


@pytest.mark.parametrize(
    ("settings", "caveat"),
    [
        ({"instances": 1}, "hold for that instance alone"),
        ({"instances": 10}, "100 trials share 10 instances"),
        ({"told_blocks": ["eda"]}, "eda was told the loci"),
        ({"optimum": 0.5}, "declared optimum was beaten"),
        ({"optimum": 1.0}, None),
    ],
)
def test_caveats_appear_only_where_they_apply(settings, caveat):
    paragraphs = text_of({"ga": BASE, "eda": BASE}, **settings).split("\n\n")
    assert caveat in paragraphs[2] if caveat else len(paragraphs) == 2


def test_the_table_is_aligned_for_wide_letters_and_shows_control_codes():
    table = text_of({"二阶": BASE, "a\x1b[2J": BASE}).split("\n\n")[0]
    assert len({len(line) for line in table.replace("二阶", "four").splitlines()}) == 1
    assert "a[U+001B][2J" in table


def test_a_large_sweep_stays_short():
    text = summary_text(read_results(sweep_of([{"population": size} for size in range(300)])))
    assert len(text.splitlines()) < 55
    assert (
        "first 32 of 300 sweep points" in text
        and "eda against ga in final fitness, over 300 sweep points: better at" in text
    )


def test_speed_decides_where_every_trial_is_solved():
    def solved_at(time):
        return replace(trials_ending_at([1.0] * 8, optimum=1.0), evaluations_to_optimum=np.full(8, time))

    points = [
        point(
            {"ga": solved_at(500), "eda": solved_at(time)},
            swept={"x": time},
            algorithms={"ga": {"type": "ga"}, "eda": {"type": "maxent", "x": time}},
        )
        for time in (900, 200, 300)
    ]
    text = summary_text(read_results(SimulatedRun(points)))
    assert "the lowest ERT goes to eda at 2, ga at 1" in text
    assert "eda does best at x=200, with a mean best fitness of 1 and an ERT of 200." in text
    assert "ga does best" not in text, "the sweep does not reach it"


@given(st.floats(-1e300, 1e300), st.floats(1e-300, 1e300))
def test_rounding_keeps_what_the_resolution_needs(value, resolution):
    text = rounded(value, resolution)
    assert abs(float(text) - value) <= max(resolution / 10, abs(value) * 1e-14) and len(text) < 28


def test_only_all_is_100_percent():
    assert [percent_text(share) for share in (0, 1e-5, 0.99999, 1)] == ["0.0%", "<0.1%", ">99.9%", "100.0%"]


@pytest.mark.parametrize(
    ("label", "latex"),
    [
        ("order-2", "order-2"),
        ("éẽß", r"\'{e}\~{e}{\ss}"),
        ("<b>x</b>", r"\ensuremath{<}b\ensuremath{>}x\ensuremath{<}/b\ensuremath{>}"),
        ("a_b $5 & 1%", r"a\_b \$5 \& 1\%"),
        (r"\input{x}", r"{\textbackslash}input\{x\}"),
        ("[1]--*", "{[}1]-{}-{*}"),
        ("(μ+λ)", r"(\ensuremath{\mu}+\ensuremath{\lambda})"),
        ("ωφΔ≤", r"\ensuremath{\omega}\ensuremath{\varphi}\ensuremath{\Delta}\ensuremath{\leq}"),
        ("二", r"\otherscript{二}{[U+4E8C]}"),
    ],
)
def test_labels_stay_text_in_latex(label, latex):
    assert escape(label) == latex


def test_the_latex_table():
    latex = summary_latex(read_results(run_of({"a_b": -BASE, "二": -BASE}, optimum=0.0, told_blocks=["二"])))
    assert r"a\_b & $-0.500$ & $-0.558$ to $-0.442$ & $0.500$ & $1.0\%$" in latex
    assert r"\providecommand{\otherscript}" in latex and "(told the blocks) & " in latex


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_table_compiles_without_packages(tmp_path):
    labels = [
        *AWKWARD_LABELS,
        *(IN_PLAIN_LATEX[start::8] for start in range(8)),
        "ℝ ą «Ж»",
        string.punctuation,
    ]
    table = summary_latex(read_results(run_of(dict.fromkeys(labels, 1e200 * BASE[:3]))))
    page = r"\documentclass{article}\begin{document}" + f"\n{table}" + r"\end{document}"
    (tmp_path / "page.tex").write_text(page, encoding="utf-8")
    done = subprocess.run(
        ["pdflatex", "-interaction=nonstopmode", "page.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout
    assert b"Missing character" not in (tmp_path / "page.log").read_bytes()


def test_labels_that_differ_only_in_spaces_are_told_apart():
    rows = text_of(dict.fromkeys(["ga", "ga ", "ga (2)"], BASE)).splitlines()[1:4]
    assert [row.split()[:-4] for row in rows] == [["ga"], ["ga", "(2)"], ["ga", "(2)", "(2)"]]


def test_no_label_passes_for_one_that_was_told_the_blocks():
    labels = ["a *", "a", "a (told the blocks)"]
    rows = text_of(dict.fromkeys(labels, BASE), told_blocks=["a"]).splitlines()[1:4]
    assert [row.split("  ")[0] for row in rows] == ["a *", "a (told the blocks)", "a (told the blocks) (2)"]


def test_a_difference_must_survive_holms_correction():
    # Six wins in six trials have p = 1/32, which the correction for two comparisons doubles.
    finals = {"ga": BASE[:6], "eda": 2 * BASE[:6] + 1}
    assert "eda beats ga" in text_of(finals)
    assert "eda against ga is unclear" in text_of(finals | {"other": 2 * BASE[:6] + 2})
