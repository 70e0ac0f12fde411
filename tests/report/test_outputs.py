import base64
import re
import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot

from maxent_eda.models.learned import Learned
from maxent_eda.report.figures import curves as figure
from maxent_eda.report.figures import details, style
from maxent_eda.report.outputs import write_outputs
from maxent_eda.report.page import MAX_PLOTTED_POINTS
from maxent_eda.report.results import read_results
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


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href", "xlink:href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_outputs_are_reproducible_whatever_the_users_matplotlib_settings(tmp_path):
    def written():
        write_outputs(run_of({"a": FINALS[0], "b": FINALS[1]}, optimum=1.0, folder=tmp_path))
        return {path.name: path.read_bytes() for path in tmp_path.iterdir()}

    first = written()
    with matplotlib.rc_context({"text.usetex": True, "font.size": 20, "savefig.bbox": "tight"}):
        assert written() == first
        assert matplotlib.rcParams["font.size"] == 20
    assert {"runtimes.csv", "summary.tex", "report.html"} <= set(first)
    assert b"Type3" not in first["figure.pdf"] and b"CreationDate" not in first["figure.pdf"]


def test_the_csvs_survive_a_failure_to_draw(tmp_path, monkeypatch):
    monkeypatch.setattr(figure, "new_figure", None)
    with pytest.raises(TypeError):
        write_outputs(run_of({"a": FINALS[0]}, folder=tmp_path))
    assert all((tmp_path / name).exists() for name in ("trials.csv", "curves.csv", "summary.csv"))


def test_the_report_is_self_contained_and_labels_stay_text(tmp_path):
    (tmp_path / "config.yaml").write_text("name: <script>x</script>")
    (tmp_path / "run.json").write_text('{"format_version": 1}')
    write_outputs(run_of(dict(zip(AWKWARD_LABELS, FINALS, strict=False)), optimum=1.0, folder=tmp_path))
    page = Page(tmp_path / "report.html")
    assert not {"b", "script", "link"} & set(page.tags)
    assert page.addresses and all(address.startswith(("data:", "#")) for address in page.addresses)
    sections = ["Distribution of final gaps", "Share solved", "Paired comparisons"]
    assert {*AWKWARD_LABELS, *sections, "name: <script>x</script>", '{"format_version": 1}'} <= set(
        page.texts
    )


def test_a_plot_keeps_nothing_of_those_drawn_before_it():
    runs = [
        run_of({"a": 1e9 * FINALS[0], "b": FINALS[1]}, optimum=1e9),
        run_of({"a": [-np.inf, -np.inf]}, evaluations=3),
        run_of({"a": FINALS[2].round(1)}, optimum=1.0, evaluations=50),
    ]
    points = [read_results(run).points[0] for run in runs]
    alone = [details.detail_plots([each], with_curves=True)[0] for each in points]
    assert details.detail_plots(points, with_curves=True) == alone


def test_the_small_plots_count_trials():
    trials = trials_ending_at([1.0, 0.5, 1.0, 0.75], optimum=1.0)
    trials = replace(trials, evaluations_to_optimum=np.array([300, 0, 20, 0]))
    [results] = read_results(SimulatedRun([point({"a": trials})])).points
    with style.new_figure(1, 2) as (_, axes):
        details.plot_distribution(axes[0], results)
        details.plot_share_solved(axes[1], results)
    assert axes[0].lines[0].get_xydata().tolist() == [[0, 0], [0, 25], [0, 50], [0.25, 75], [0.5, 100]]
    solved = dict(axes[1].lines[0].get_xydata().tolist())
    assert [solved[count] for count in (10, 20, 290, 300, 1000)] == [0, 25, 25, 50, 50]


def test_the_report_shows_what_was_learned(tmp_path):
    learned = Learned("sparse", 2, 3, 50, False, [0.1, 0.2], [(0, 1, 0.5)], [0.0, 1.0], [0.1, 0.9], 0.9, 1.0)
    text = np.frombuffer(learned.to_json().encode(), np.uint8)
    trials = replace(trials_ending_at([1.0]), learned_length=np.array([len(text)]), learned_text=text)
    write_outputs(SimulatedRun([point({"g": trials}, algorithms={"g": {"type": "gibbs"}})], tmp_path))
    assert {"interactions.csv", "learned.png"} <= {path.name for path in tmp_path.iterdir()}
    picture = base64.b64encode((tmp_path / "learned.png").read_bytes()).decode()
    assert any(address.endswith(picture) for address in Page(tmp_path / "report.html").addresses)


def test_the_report_of_a_large_sweep_is_bounded(tmp_path):
    write_outputs(sweep_of(grid(population=range(1, 501)), trials=3, folder=tmp_path))
    page = Page(tmp_path / "report.html")
    assert page.tags.count("figure") == 3 * MAX_PLOTTED_POINTS
    assert "first 300 of 500 sweep points" in "".join(page.texts)
    assert (tmp_path / "report.html").stat().st_size < 1_000_000


@pytest.mark.parametrize(
    "run",
    [
        run_of({"a": [0.0]}, optimum=0.0, evaluations=1),
        run_of({"a": [-np.inf, -np.inf], "b": [-np.inf, 1.0]}, optimum=1.0),
        run_of({"a": [np.inf, -np.inf], "b": [1e300, -1e300]}, minimize=True),
    ],
)
def test_degenerate_results_are_drawn(run, tmp_path):
    run.folder = tmp_path
    write_outputs(run)
    assert not re.search(r"\bnan\b", re.sub(r'"data:.*?"', "", (tmp_path / "report.html").read_text()))
    assert (tmp_path / "figure.png").stat().st_size > 10_000


def test_a_run_writes_its_report_without_pandas(tmp_path):
    script = (
        "import sys; sys.modules['pandas'] = None\n"
        "import maxent_eda\n"
        "config = {'problem': {'type': 'onemax', 'n': 8}, 'algorithms': {'ga': {'type': 'ga'}}}\n"
        "maxent_eda.run(config, output='out', trials=2, evaluations=10, workers=1, quiet=True)\n"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "out" / "report.html").exists() and (tmp_path / "out" / "figure.png").exists()


def test_a_report_leaves_the_users_pyplot_alone(tmp_path):
    backend = matplotlib.get_backend()
    figures = pyplot.get_fignums()
    write_outputs(run_of({"a": FINALS[0]}, folder=tmp_path))
    assert pyplot.get_fignums() == figures and matplotlib.get_backend() == backend


def test_reading_results_does_not_wait_for_matplotlib_to_load():
    script = "import sys, maxent_eda.api.studies, maxent_eda.report.text; print('matplotlib' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout.strip() == "False", done.stderr
