import json
from dataclasses import replace

import ioh
import iohinspector
import numpy as np
import pytest

import maxent_eda
from maxent_eda.compute.space import Space
from maxent_eda.core.errors import InputError
from maxent_eda.export.instances import export_instances
from maxent_eda.export.iohprofiler import export_ioh, ioh_files
from maxent_eda.problems.registry import PROBLEMS
from maxent_eda.store.reader import StoredRun
from tests.report.simulated import AWKWARD_LABELS, SimulatedRun, point, run_of, sweep_of, trials_ending_at

ONE_BLOCK = '2 1\n2 1 0\n"00" 0.5\n"01" 1.0\n"10" 2.0\n"11" 0.25\n'


def loaded(folder):
    manager = iohinspector.DataManager()
    manager.add_folder(str(folder))
    return manager


def real_run(folder, problem, **config):
    config = {
        "problem": problem,
        "algorithms": {"ga": {"type": "ga"}},
        "trials": 3,
        "evaluations": 20,
    } | config
    tables = maxent_eda.run(config, output=folder, workers=1, quiet=True)
    return StoredRun(folder), tables


@pytest.mark.parametrize(
    ("alphabet", "text"),
    [([2, 12, 3], "[1 11 2]"), ("=10", "[000]"), ("αβγ", "γγγ")],
)
def test_letters_reach_the_tables_and_the_ioh_files(tmp_path, alphabet, text):
    problem = {"type": "onemax", "n": 3, "alphabet": alphabet}
    run, tables = real_run(tmp_path / "run", problem, evaluations=1000)
    assert set(tables.trials["best_genome"]) == {text}
    assert (tmp_path / "run/trials.csv").read_text("utf-8").count(f",{text},") == 3
    index = next(path for path in export_ioh(run, tmp_path / "ioh") if path.suffix == ".json")
    last_letters = (Space(3, run.manifest.points[0].alphabet).sizes - 1).tolist()
    assert json.loads(index.read_text())["scenarios"][0]["runs"][0]["best"]["x"] == last_letters
    with pytest.raises(InputError, match="the gomea format is binary"):
        export_instances(run, tmp_path / "instances")


def fitness_by_file(path, genome):
    """Reads the gomea format without the package's reader."""
    total, pattern = 0.0, None
    for line in path.read_text().splitlines()[1:]:
        first, *rest = line.split()
        if not first.startswith('"'):
            pattern = '"' + "".join(genome[2 + int(locus)] for locus in rest) + '"'
        elif first == pattern:
            total += float(rest[0])
    return total


@pytest.mark.parametrize("minimize", [False, True])
def test_iohinspector_reads_every_improvement(tmp_path, minimize):
    best = [1.5, -2e-7, 1e22, -np.inf, *range(6)]
    run = run_of(dict.fromkeys(AWKWARD_LABELS, best), minimize=minimize, instances=4, chunk=3)
    export_ioh(run, tmp_path / "out")
    manager = loaded(tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert set(manager.overview["algorithm_name"]) == set(AWKWARD_LABELS)
    assert all(data_set.function.maximization != minimize for data_set in manager.data_sets)

    selected, trials = manager.select(algorithms=["../x"]), run.points[0][1]["../x"]
    overview = selected.overview.sort("run_id")
    assert overview["best_y"].to_list() == best and overview["instance"].to_list() == [
        t % 4 for t in range(10)
    ]
    lines = selected.load(monotonic=False)
    for trial in range(10):
        own, stored = lines.filter(lines["run_id"] == trial + 1), trials.take(np.array([trial]))
        assert own["evaluations"].to_list() == sorted({*stored.improvement_at.tolist(), 1000})
        assert own["raw_y"].to_list()[:5] == stored.improvement_to.tolist()


def test_a_budget_of_one_and_mixed_lengths_load(tmp_path):
    trials = trials_ending_at([1.0, 2.0, 3.0], budget=1, n=[5, 70, 5])
    export_ioh(SimulatedRun([point({"a": trials}, evaluations=1)], chunk=2), tmp_path)
    lines = loaded(tmp_path).load(monotonic=False, include_meta_data=True).sort("raw_y")
    assert lines.select("raw_y", "dimension").rows() == [(1, 5), (2, 70), (3, 5)]
    index = json.loads(next(tmp_path.glob("*/*.json")).read_text())
    assert [len(each["runs"][0]["best"]["x"]) for each in index["scenarios"]] == [5, 70]
    assert "experiment_attributes" not in index


def test_sweep_points_stay_apart_in_iohinspector(tmp_path):
    run = sweep_of([{"problem.k": k, "population": size} for k in (1, 2) for size in (10, 20)], labels=["ga"])
    for settings, _ in run.points:
        settings.problem["k"] = settings.swept["problem.k"]
    export_ioh(run, tmp_path)
    cells = set(loaded(tmp_path).overview.select("function_id", "function_name", "algorithm_name").rows())
    assert cells == {(100 + k, f"nk(k={k})", f"ga (population={size})") for k in (1, 2) for size in (10, 20)}


def test_the_export_has_what_iohanalyzer_relies_on(tmp_path):
    export_ioh(run_of({"μ": [1.5, -np.inf, np.inf]}), tmp_path)
    (path,) = tmp_path.glob("*/*.json")
    index = json.loads(path.read_text("ascii"), parse_constant=pytest.fail)
    assert index["version"] >= "1.0.0" and tuple(map(int, index["version"].split("."))) >= (0, 3, 3)
    assert {"suite", "function_id", "function_name", "maximization"} <= set(index)
    (scenario,) = index["scenarios"]
    assert [run["best"]["y"] for run in scenario["runs"]] == [1.5, -np.inf, np.inf]
    rows = [line.split(" ") for line in (path.parent / scenario["path"]).read_text().splitlines()]
    assert [row for row in rows if not row[0].isdigit()] == [index["attributes"]] * 3


def test_variants_of_an_ioh_function_get_ids_of_their_own(tmp_path):
    trials = {"ga": trials_ending_at([1.0])}
    problems = [
        {"type": "ioh", "id": 2, "n": n, "instance": 1, "noise": noise} for noise in (0, 1) for n in (5, 10)
    ]
    written = export_ioh(SimulatedRun([point(trials, problem=problem) for problem in problems]), tmp_path)
    assert [json.loads(path.read_text())["function_id"] for path in written[1::2]] == [2, 2, 102, 102]


def test_an_export_repeats_but_replaces_nothing_unasked(tmp_path):
    run = run_of({"a": [1.0], "b": [2.0]})
    (tmp_path / "notes.txt").write_text("mine")
    first, *_, last = export_ioh(run, tmp_path)
    export_ioh(run, tmp_path)
    first.unlink()
    last.write_text("edited")
    with pytest.raises(InputError, match="exists and differs"):
        export_ioh(run, tmp_path)
    assert last.read_text() == "edited" and not first.exists() and not list(tmp_path.glob(".partial*"))
    export_ioh(run, tmp_path, overwrite=True)
    assert last.read_text() != "edited" and (tmp_path / "notes.txt").read_text() == "mine"
    assert last.with_name(f"your-{last.name}.bak").read_text() == "edited"
    with pytest.raises(InputError, match="as a folder"):
        export_ioh(run, tmp_path / "notes.txt")


@pytest.mark.parametrize("instance", [1, 2, 50, 51, 100, 101, 5000])
def test_raw_y_is_what_iohs_own_logger_writes(tmp_path, tables_only, instance):
    problem = {"type": "ioh", "id": 1, "n": 16, "instance": instance}
    # After one evaluation, the best string is the only one, and ioh can be given the same.
    run, _ = real_run(tmp_path / "run", problem, evaluations=1, sweep={"problem.id": list(range(1, 26))})
    for path in export_ioh(run, tmp_path / "ours")[1::2]:
        index = json.loads(path.read_text())
        (scenario,) = index["scenarios"]
        function = ioh.get_problem(index["function_id"], instance, 16, ioh.ProblemClass.PBO)
        logger = ioh.logger.Analyzer(root=str(tmp_path), folder_name=path.parent.name)
        function.attach_logger(logger)
        for each in scenario["runs"]:
            function(each["best"]["x"])
            function.reset()
        logger.close()
        (logged,) = (tmp_path / path.parent.name).rglob("*.dat")
        theirs = raw_y(logged)
        assert [round(y, 10) for y in raw_y(path.parent / scenario["path"])] == theirs
        assert [round(each["best"]["y"], 10) for each in scenario["runs"]] == theirs


def raw_y(path):
    return [float(line.split()[1]) for line in path.read_text().splitlines() if line[0].isdigit()]


def test_an_export_of_an_earlier_release_is_replaced_without_copies(tmp_path, tables_only):
    run, _ = real_run(tmp_path / "run", {"type": "ioh", "id": 1, "n": 4, "instance": 2}, evaluations=500)
    for name, pieces in ioh_files(run, is_raw=False):
        (tmp_path / "logs" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "logs" / name).write_text("".join(pieces))
    with pytest.raises(InputError, match="--overwrite"):
        export_ioh(run, tmp_path / "logs")
    written = export_ioh(run, tmp_path / "logs", overwrite=True)
    assert set(written) == set(tmp_path.glob("logs/*/*"))
    assert raw_y(written[0])[-1] == 4


def test_overwrite_drops_the_rest_of_this_export_only(tmp_path, tables_only):
    problem = {"type": "nk", "n": 6, "k": 1}
    out = tmp_path / "out"
    run, _ = real_run(tmp_path / "run", problem, trials=4)
    logs = export_ioh(run, out)
    export_instances(run, out)[3].write_text("edited")
    run, _ = real_run(tmp_path / "run", problem, trials=2)
    export_instances(run, out, overwrite=True)
    assert sorted(path.stem for path in out.glob("*.txt")) == ["instance-0", "instance-1", "instance-3"]
    assert all(path.exists() for path in logs)


def test_instances_of_another_revision_are_refused(tmp_path, tables_only, monkeypatch):
    problem = {"type": "nk", "n": 6, "k": 1}
    run, _ = real_run(tmp_path / "run", problem)
    monkeypatch.setattr(PROBLEMS["nk"], "revision", 99)
    with pytest.raises(InputError, match="revision 99"):
        export_instances(run, tmp_path / "out")
    assert not (tmp_path / "out").exists()
    run, _ = real_run(tmp_path / "run", problem)
    assert len(export_instances(run, tmp_path / "out")) == 3


def test_exported_instances_give_the_trials_fitness(tmp_path):
    problem = {"type": "nk", "n": 12, "k": 1, "shuffle": True, "instances": 2}
    run, tables = real_run(tmp_path / "run", problem, sweep={"problem.k": [1, 2], "population": [4, 6]})
    written = export_instances(run, tmp_path / "out")
    names = [path.relative_to(tmp_path / "out").as_posix() for path in written]
    assert names == [f"problem.k={k}/instance-{i}.txt" for k in (1, 2) for i in (0, 1)]
    columns = (tables.trials[name] for name in ("problem.k", "trial", "best_genome", "best_fitness"))
    for k, trial, genome, fitness in zip(*columns, strict=True):
        assert fitness_by_file(written[2 * (k - 1) + trial % 2], genome) == pytest.approx(fitness, abs=1e-12)


@pytest.mark.parametrize(("kind", "sign"), [("hiff", 1), ("maxsat", 1), ("ising", -1)])
def test_exported_instances_wear_their_disguise_and_are_maximised(tmp_path, kind, sign):
    run, tables = real_run(tmp_path / "run", {"type": kind, "n": 16, "shuffle": True, "flip": True})
    written = export_instances(run, tmp_path / "out")
    found = [fitness_by_file(*pair) for pair in zip(written, tables.trials["best_genome"], strict=True)]
    assert found == [sign * fitness for fitness in tables.trials["best_fitness"]]


def test_blocks_too_long_for_a_table_are_refused(tmp_path):
    run, _ = real_run(tmp_path / "run", {"type": "jump", "n": 40, "size": 2})
    with pytest.raises(InputError, match="blocks of up to 40 loci"):
        export_instances(run, tmp_path / "out")


def test_changed_problem_files_are_refused(tmp_path):
    folder = tmp_path / "odd [name]"
    folder.mkdir()
    for name in ("x-1.txt", "x-2.txt"):
        (folder / name).write_text(ONE_BLOCK)
    run, _ = real_run(folder / "run", {"type": "file", "path": str(folder / "x-*.txt"), "format": "gomea"})
    assert [path.read_text() for path in export_instances(run, tmp_path / "out")] == [ONE_BLOCK] * 2
    (folder / "x-2.txt").write_text(ONE_BLOCK.replace("2.0", "3.0"))
    with pytest.raises(InputError, match=r"x-2\.txt is not the file"):
        export_instances(run, tmp_path / "out")
    (folder / "x-2.txt").unlink()
    with pytest.raises(InputError, match="only 1 are left"):
        export_instances(run, tmp_path / "out")


def test_a_black_box_is_refused_without_running_it(tmp_path):
    (tmp_path / "f.py").write_text("raise SystemExit('imported')")
    problem = {"type": "python", "function": "f.py:f", "n": 4}
    with pytest.raises(InputError, match="black box"):
        export_instances(run_of({"a": [1.0]}, folder=tmp_path, problem=problem), tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("problem", "estimated", "notice"),
    [
        ({"type": "python"}, True, "single draws"),
        ({"type": "onemax", "noise": 1.0}, False, "can fall"),
        ({"type": "python"}, False, None),
    ],
)
def test_an_export_says_what_noisy_values_are(tmp_path, caplog, problem, estimated, notice):
    trials = replace(trials_ending_at([1.0, 2.0]), estimated=np.full(2, estimated))
    export_ioh(SimulatedRun([point({"a": trials}, problem=problem)]), tmp_path)
    assert notice in caplog.text if notice else not caplog.text


def test_iohinspector_finds_the_same_aocc_and_ecdf(tmp_path, tables_only):
    problems = {"ones": {"type": "onemax", "n": 30}, "prefix": {"type": "leading-ones", "n": 30}}
    config = {"problems": problems, "algorithms": ["ea"], "trials": 5, "evaluations": 200}
    results = maxent_eda.run(config, tmp_path, workers=1, quiet=True)
    export_ioh(StoredRun(tmp_path), tmp_path / "ioh")
    lines = loaded(tmp_path / "ioh").load(monotonic=True, include_meta_data=True)
    for each, label in zip(results.points, problems, strict=True):
        own, ours = lines.filter(lines["function_name"] == label), each.algorithms[0]
        low = float(next(each.chunks("ea")).random_mean[0])
        ecdf = iohinspector.metrics.get_data_ecdf(
            own.select("data_id", "algorithm_name", "evaluations", "raw_y"),
            f_min=low,
            f_max=30,
            scale_f_log=False,
            eval_values=range(1, 201),
            maximization=True,
        )["eaf"].to_numpy()
        np.testing.assert_allclose(ours.curve.progress, ecdf[ours.curve.evaluations - 1], atol=1e-12)
        assert ours.aocc.mean == pytest.approx(ecdf.mean(), abs=1e-12)
        scaled = iohinspector.metrics.transform_fval(own, low, 30, scale_log=False, maximization=True)
        # It credits each value from one evaluation later, so it has the first one twice and lacks the last.
        theirs = iohinspector.metrics.get_aocc(scaled, 200)["AOCC"].item()
        assert ours.aocc.mean == pytest.approx(theirs + (ecdf[-1] - ecdf[0]) / 200, abs=1e-12)


def test_a_labelled_problem_is_one_function_at_all_sizes(tmp_path):
    sweep = [{"problem": "a", "problem.n": n, "problem.k": k} for n in (8, 9) for k in (1, 2)]
    export_ioh(sweep_of([*sweep, {"problem": "b"}]), tmp_path)
    functions = set(loaded(tmp_path).overview.select("function_id", "function_name").rows())
    assert functions == {(101, "a (problem.k=1)"), (102, "a (problem.k=2)"), (103, "b")}


def test_the_index_says_when_each_run_found_its_best(tmp_path):
    trials = trials_ending_at([1.0, 2.0, 3.0], steps=4)
    _, index = export_ioh(SimulatedRun([point({"a": trials})], chunk=2), tmp_path)
    [scenario] = json.loads(index.read_text())["scenarios"]
    assert [run["best"]["evals"] for run in scenario["runs"]] == trials.improvement_at[3::4].tolist()


def test_a_problem_that_cannot_be_exported_is_named_and_the_rest_are_written(tmp_path, tables_only, caplog):
    (tmp_path / "x.txt").write_text(ONE_BLOCK)
    problems = {
        "tables": {"type": "onemax", "n": 4},
        "prefix": {"type": "leading-ones", "n": 4},
        "edited": {"type": "file", "format": "gomea", "path": str(tmp_path / "x.txt")},
    }
    run, _ = real_run(tmp_path / "run", None, problems=problems)
    written = export_instances(run, tmp_path / "out")
    assert [path.parent.name for path in written] == ["problem=tables", "problem=edited"]
    assert "problem=prefix is not exported: it is no sum of tables" in caplog.text
    (tmp_path / "x.txt").unlink()
    assert export_instances(run, tmp_path / "out", overwrite=True) == written[:1]
    assert "problem=edited is not exported: no file matches" in caplog.text
    assert written[1].read_text() == ONE_BLOCK
