"""The docs, the committed results and the stored formats stay true."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import maxent_eda as me
from maxent_eda.cli.main import program
from maxent_eda.config.bundled import bundled_names
from maxent_eda.config.loader import load_study
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.report.latex import latex_files
from tests.support import ROOT, assert_same_table

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page, language="python"):
    text = page.read_text(encoding="utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_examples(page):
    names = {"__name__": "example"}
    for example in examples(page):
        exec(compile(example, str(page), "exec"), names)
    return names


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_examples(page)


def test_the_readmes_study_runs(tmp_path):
    (tmp_path / "mine.yaml").write_text(examples(ROOT / "README.md", "yaml")[0])
    summary = me.run(tmp_path / "mine.yaml", trials=2, workers=1, quiet=True).summary
    assert summary["success_rate"].tolist() == [0, 1, 1]


def test_the_tutorials_first_run_prints_what_it_shows(tmp_path):
    page = ROOT / "docs/tutorial.md"
    (tmp_path / "plant.py").write_text(examples(page)[0])
    (tmp_path / "plant.yaml").write_text(examples(page, "yaml")[0])
    results = me.run(tmp_path / "plant.yaml", workers=1, quiet=True).summary
    shown = re.findall(r"^(\w+) +([\d.]+) ", examples(page, "text")[0], re.MULTILINE)
    means = [f"{mean:.2f}" for mean in results["best_mean"]]
    assert shown == list(zip(results["algorithm"], means, strict=True))


def test_the_tutorials_commands_make_what_its_paper_includes(tmp_path, monkeypatch, capsys):
    """It has fewer trials, and draws only the figures that the paper includes."""
    page = ROOT / "docs/tutorial.md"
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(examples(page)[1])
    Path("rival.py").write_text(examples(page)[2])
    Path("paper.yaml").write_text(examples(page, "yaml")[-1].replace("trials: 20", "trials: 2"))
    reports = []
    for module in ("report.outputs", "api.reports"):
        monkeypatch.setattr(
            f"maxent_eda.{module}.write_report", lambda _, results, __: reports.append(results)
        )

    first, *commands = "".join(examples(page, "sh")[-2:]).splitlines()
    assert first == "python rival.py > rival.csv"
    runpy.run_path("rival.py", run_name="__main__")
    Path("rival.csv").write_text(capsys.readouterr().out)
    for command in commands:
        arguments = shlex.split(command)[1:] + (["--workers", "1"] if " run " in command else [])
        assert CliRunner().invoke(program, arguments, catch_exceptions=False).exit_code == 0

    by_folder = dict(zip(["results/paper", "short", "near"], reports, strict=True))
    assert all(Path(folder, "summary.csv").exists() for folder in by_folder)
    included = re.findall(r"\\(input|plot)\{(\S+)/(\w+)\}", examples(page, "latex")[0])
    assert len(included) == 7
    for macro, folder, name in included:
        if macro == "input":
            assert r"$(1+\lambda)$ EA" in latex_files(by_folder[folder])[f"{name}.tex"]
        else:
            assert by_folder[folder].figure(name).get_figwidth() == 3.3


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_page_on_adding_a_problem_can_be_followed(monkeypatch):
    names = run_examples(ROOT / "docs/development.md")
    monkeypatch.setitem(PROBLEMS, "ising-chain", names["IsingChainSettings"])
    config = {"evaluations": 500, "problem": {"Type": "Ising_Chain", "n": 5}, "algorithms": ["rls"]}
    assert np.all(me.run(config, workers=1, quiet=True).trials["best_fitness"] == 4)


@pytest.mark.parametrize("name", bundled_names())
def test_bundled_configs_are_valid(name):
    assert load_study(name).name == name


def test_figure_1s_committed_tables_are_what_the_code_gives(tmp_path):
    me.run("figure1", tmp_path, quiet=True)
    for name in ("summary.csv", "comparisons.csv", "curves.csv"):
        assert_same_table(tmp_path / name, ROOT / "results/figure1" / name)


def test_experiments_use_public_names_only():
    source = "".join(path.read_text() for path in (ROOT / "experiments").rglob("*.py"))
    assert set(re.findall(r"(?:from|import) (maxent_eda\S*)", source)) <= {
        "maxent_eda",
        "maxent_eda.dynamics",
        "maxent_eda.publishing",
    }
