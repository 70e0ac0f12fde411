"""Figures and tables for a paper: their width, the algorithms' styles, and LaTeX."""

import io
import shutil
import subprocess
from dataclasses import dataclass, replace

import matplotlib
import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.config.loader import load_study
from maxent_eda.config.writer import config_text
from maxent_eda.report.latex import latex_files
from maxent_eda.report.page import report_html
from maxent_eda.report.results import read_results
from tests.report.simulated import SimulatedRun, grid, point, run_of, sweep_of, trials_ending_at
from tests.report.test_figures import FINALS, laid_out, texts

# The oldest matplotlib that we allow calls pyparsing by names that the latest deprecates.
pytestmark = pytest.mark.filterwarnings("error", "ignore::DeprecationWarning:matplotlib|pyparsing")

CONFIG = {"problem": {"type": "onemax", "n": 10}, "algorithms": ["ga", "ea"], "evaluations": 100}
NAME = r"Self-adjusting $(1 + (\lambda, λ))$ GA & 5% of \$3"
LABELS = ["new", "a $b$", "a rival with a name that is far too long for one line"]


@dataclass
class StyledRun(SimulatedRun):
    name: str = "paper"

    @property
    def manifest(self):
        styles = {"new": {"name": NAME, "color": "#0072b2", "linestyle": ":"}}
        return super().manifest.model_copy(update={"name": self.name, "width": 3.3, "styles": styles})


def paper(name="paper", labels=LABELS, sizes=(10, 20), **view):
    points = sweep_of(grid(problem="pq", **{"problem.n": sizes}), labels).points
    return read_results(StyledRun(points, name=name), **view)


@pytest.mark.parametrize("name", ["figure", "curves", "scaling", "ranks", "ecdf"])
def test_every_figure_fits_a_column_and_gives_its_target(name):
    figure = laid_out(paper(target=0.55).figure(name))
    assert figure.get_figwidth() == 3.3 and figure.get_suptitle() == "Target: fitness 0.55."
    if name in ("figure", "scaling"):
        assert figure.axes[-1].get_xlabel() == "n"


def test_only_a_name_is_maths_and_no_style_depends_on_what_is_shown():
    def looks(results):
        legend = results.figure("curves").legends[0]
        styles = [(key.get_color(), key.get_marker(), key.get_linestyle()) for key in legend.legend_handles]
        return dict(zip(texts(legend.get_texts()), styles, strict=True))

    every = looks(paper(only=["p", "n=10"]))
    assert list(every)[:2] == ["Self-adjusting $(1 + (\\lambda, λ))$ GA & 5%\nof \\$3", r"a \$b\$"]
    assert next(iter(every.values()))[::2] == ("#0072b2", ":")
    assert len({colour.lower() for colour, *_ in every.values()}) == 3
    assert looks(paper(only=["p", "n=10", LABELS[2]])).items() <= every.items()


def test_a_figure_keeps_our_style_when_its_user_saves_it():
    figure = paper(only=["p", "n=10"]).figure("Curves.pdf")
    file = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": 3, "font.size": 20}):
        figure.savefig(file, format="pdf")
    assert b"Type3" not in file.getvalue()
    assert {label.get_fontsize() for label in figure.axes[0].get_yticklabels()} == {8}
    with pytest.raises(me.InputError, match="did you mean 'ranks'"):
        paper().figure("rank")


def test_among_all_pairs_the_figure_still_says_better_and_worse():
    results = read_results(run_of({"a": FINALS[0], "b": FINALS[0] + 1, "c": FINALS[0] - 1}), baseline="all")
    assert texts(results.figure("figure").axes[1].texts) == ["a", "baseline", "b", "better", "c", "worse"]


def test_the_page_sets_our_code_as_code_and_leaves_labels_alone(tmp_path):
    trials = replace(trials_ending_at(FINALS[0]), converged_at=np.full(20, 500))
    results = read_results(SimulatedRun([point({"`x`": trials})]))
    page = report_html(results, [], tmp_path)
    assert "<code>restart: true</code>" in page and "`x` reached" in page


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_tables_of_two_studies_fit_one_paper_of_two_columns(tmp_path):
    long = paper("first", [*LABELS, *"abcdefg"], (10, 20, 30), target=0.55)
    for folder, results in (("first", long), ("second", paper("second"))):
        (tmp_path / folder).mkdir()
        for name, text in latex_files(results).items():
            (tmp_path / folder / name).write_text(text, encoding="utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}"
        r"\input{first/summary}\clearpage\input{first/overview}\input{first/scaling}\input{second/overview}"
        r"\begin{table}\input{second/summary}\end{table}\end{document}"
    )
    done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and not {b"Overfull", b"large"} & set(done.stdout.split()), done.stdout
    aux = (tmp_path / "paper.aux").read_text()
    for label in ("overview", "scaling", "first-0.55:overview", "second:overview"):
        assert aux.count(rf"\newlabel{{tab:{label}}}") == 1


def test_latex_uses_a_styles_name():
    files = latex_files(paper())
    name = r"Self-adjusting $(1 + (\lambda, {\ensuremath{\lambda}}))$ GA \& 5\% of \$3"
    assert name in files["summary.tex"] and f"the baseline, {name}:" in files["overview.tex"]
    assert r"a \$b\$" in files["overview.tex"] and r"\label{tab:overview}" in files["overview.tex"]


def test_the_reports_settings_survive_being_written(tmp_path):
    styles = {"ga": {"Name": NAME, "colour": "red", "marker": "1", "linestyle": "dashed"}}
    report = {"budget": "5*N", "target": 0, "width": 3.3, "styles": styles}
    study = load_study(CONFIG | {"report": report}, ["report.styles.ea.color=C1"])
    (tmp_path / "config.yaml").write_text(config_text(study, tmp_path), encoding="utf-8")
    assert load_study(tmp_path / "config.yaml").report == study.report
    assert study.report.changed() == {
        "budget": "5*n",
        "target": 0,
        "width": 3.3,
        "styles": {
            "ga": {"name": NAME, "color": "red", "marker": "1", "linestyle": "--"},
            "ea": {"color": "C1"},
        },
    }


@pytest.mark.parametrize(
    ("report", "message"),
    [
        ({"styles": {"ga": {"name": r"$\lamda$"}}}, r"styles.ga.name: cannot set .*Unknown symbol"),
        ({"styles": {"ga": {"name": r"$\input{x}$"}}}, "cannot set"),
        ({"styles": {"ga": {"name": "$x^{2$"}}}, "cannot set"),
        ({"styles": {"ga": {"name": "$5"}}}, "never closed"),
        ({"styles": {"ga": {"name": "$\beta$"}}}, "single quotes"),
        ({"styles": {"ga": {"marker": "$x$"}}}, "marker: .* is unknown"),
        ({"styles": {"ga": {"color": None}}}, "in quotes"),
        ({"styles": {"ga": {"color": "0072b2"}}}, "color: must be"),
        ({"styles": {"ga": "GA"}}, "must be a mapping"),
        ({"styles": {"gas": {}}}, "did you mean 'ga'"),
        ({"width": 84}, "report.width"),
        ({"budget": "n^3"}, "report.budget: n\\^3, which is 1,000, is more than"),
        ({"target": {"onemax": 3}}, "only with 'problems'"),
        ({"target": "high"}, "report.target: must be a fitness or a percentage"),
    ],
)
def test_a_mistake_in_the_reports_settings_is_named(report, message):
    with pytest.raises(me.InputError, match=message):
        load_study(CONFIG | {"report": report}, [])
