import bz2
import gzip
import hashlib
import lzma

import numpy as np
import pytest

import maxent_eda as me
from maxent_eda.compute.bits import pack
from maxent_eda.config.loader import load_study
from maxent_eda.config.writer import config_text
from maxent_eda.core.errors import InputError
from maxent_eda.problems.files import settings as file
from maxent_eda.store.cells import identity

PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".XZ": lzma.compress}
QUBO = b"2 3\n1 1 -3\n1 2 2.5\n2 2 1\n"
# Too wide to solve. Its best cut is 400.
WIDE = "\n".join(["40 780", *(f"{i} {j} 1" for i in range(1, 41) for j in range(1, i))]).encode()


@pytest.fixture
def load(tmp_path):
    def load(files, format, **keys):
        for name, data in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(data)
        path = tmp_path / (next(iter(files)) if len(files) == 1 else "**/*")
        problem = {"type": "file", "path": str(path), "format": format, **keys}
        return load_study({"problem": problem, "algorithms": "ga"}).points[0]

    return load


def optima(point):
    problem = point.problem
    found = [problem.open(0, np.array([trial])).optimum[0] for trial in range(problem.instances)]
    return [None if np.isnan(value) else -value if problem.minimize else value for value in found]


@pytest.mark.parametrize("ending", PACKERS)
def test_a_compressed_file_is_unpacked(load, ending):
    data = PACKERS[ending](QUBO[:9]) + PACKERS[ending](QUBO[9:])
    point = load({"q" + ending: data}, "qubo")
    assert optima(point) == [-3]
    assert point.problem.file_hashes == {"q" + ending: hashlib.sha256(data).hexdigest()}


@pytest.mark.parametrize("ending", PACKERS)
def test_a_damaged_archive_is_refused(load, ending):
    data = PACKERS[ending](QUBO)
    middle = len(data) // 2
    for damaged, message in [
        (data[:-1], ":5: .* cut short"),
        (data[:middle], r":\d: .* cut short"),
        (data[:middle] + b"\xff\xff" + data[middle + 2 :], r":\d: cannot be unpacked"),
        (data + bytes(range(1, 256)) * 1000, ":5: .* damaged"),
        (QUBO, f":1: .* is not {ending.lower()}"),
    ]:
        with pytest.raises(InputError, match=f"q{ending}{message}"):
            load({"q" + ending: damaged}, "qubo")


@pytest.mark.parametrize("ending", PACKERS)
def test_files_count_against_the_limit_together_as_they_unpack(load, monkeypatch, ending):
    monkeypatch.setattr(file, "MAX_FILE_BYTES", 2**20)
    data = PACKERS[ending](QUBO + b"#" * 600_000)
    assert optima(load({"a" + ending: data}, "qubo")) == [-3]
    # Its damaged end is never reached.
    with pytest.raises(InputError, match=f"b{ending}: .* limit of 1 MiB"):
        load({"a" + ending: data, "b" + ending: (data * 9)[:-1]}, "qubo")


@pytest.mark.parametrize(
    ("format", "data", "usual", "least", "most"),
    [
        ("qubo", QUBO, -3, -3, 3),
        ("maxcut", b"3 2\n1 2 1.5\n2 3 -2\n", 1.5, -2, 1.5),
        ("qbsolv", b"p qubo 0 2 1 1\n0 0 2\n0 1 -3\n", -1, -1, 2),
        ("wcnf", b"h 1 0\n2 -1 0\n", 2, 2, 3),
        ("ising", b"-1 00\n3\n0 1 1\n0 1 1\n1 0 -1\n", -1, -1, 1),
        ("table", b"genotype,fitness\n01,4\n10,\n11,7\n", 7, 4, 7),
    ],
)
def test_any_file_may_go_in_either_direction(load, format, data, usual, least, most):
    assert optima(load({"x": data}, format)) == [usual]
    assert optima(load({"x": data}, format, direction="minimise")) == [least]
    assert optima(load({"x": data}, format, direction="maximize")) == [most]


def test_the_resolved_config_names_each_format_s_direction(tmp_path):
    (tmp_path / "x").write_bytes(b"2 1\n1 2 3\n")
    config = {"problem": {"type": "file", "path": tmp_path / "x", "format": "qubo"}, "algorithms": "ga"}
    assert load_study(config).document["problem"]["direction"] == "minimize"
    swept = load_study(config | {"sweep": {"problem.format": ["qubo", "maxcut"]}})
    (tmp_path / "resolved.yaml").write_text(config_text(swept, tmp_path))
    for study in (swept, load_study(tmp_path / "resolved.yaml")):
        assert [point.problem.minimize for point in study.points] == [True, False]


def test_a_genotype_without_a_fitness_is_infeasible(load):
    problem = load({"x": b"genotype,fitness\n01,4\n10,\n11,-7\n"}, "table", alphabet="01").problem
    genomes = pack(np.array([[0, 0], [0, 1], [1, 0], [1, 1]], np.uint8))[np.newaxis]
    assert problem.open(0, np.array([0])).evaluate(genomes).tolist() == [[-np.inf, 4, -np.inf, -7]]


def test_a_clause_may_be_of_any_length(load):
    clause = " ".join(str(v if v % 2 else -v) for v in range(1, 101))
    strings = np.array([[0, 1] * 50, [0, 1] * 49 + [0, 0]], np.uint8)
    for format, text, maximised in [
        ("dimacs", f"p cnf 100 1\n{clause} 0\n", [0, 1]),
        ("wcnf", f"7 {clause} 0\n", [-7, 0]),
    ]:
        landscapes = load({"x": text.encode()}, format).problem.open(0, np.array([0]))
        assert landscapes.evaluate(pack(strings)[np.newaxis]).tolist() == [maximised]


def test_optima_are_declared_by_number_or_by_name(load, caplog):
    files = {"a/G1.txt": WIDE, "b/G1.txt": WIDE, "b/G2.txt.gz": gzip.compress(WIDE), "b/G3.txt": WIDE}
    assert optima(load(files, "maxcut", optimum=400)) == [400] * 4
    named = {"a/G1.txt": 401, "./b/G1": 402, "G2.txt": 403, "G9": 409}
    assert optima(load(files, "maxcut", optimum=named)) == [401, 402, 403, None]
    assert "`optimum` has no entry for the file G3.txt." in caplog.messages
    with pytest.raises(InputError, match="'G1', which could be"):
        load(files, "maxcut", optimum={"G1": 400})


def test_a_cost_of_one_more_than_a_large_declared_optimum_is_no_success(tmp_path):
    cost = 2**52
    wide_clause = f"h {' '.join(map(str, range(1, 41)))} 0"
    (tmp_path / "x").write_text("\n".join([f"{cost} 0", wide_clause, *(f"1 {v} 0" for v in range(1, 41))]))
    problem = {"type": "file", "path": tmp_path / "x", "format": "wcnf", "optimum": cost}
    config = {"problem": problem, "algorithms": "hill-climber", "stop_at_optimum": True}
    assert me.run(config, trials=3, workers=1).trials["best_fitness"].tolist() == [cost] * 3


def test_an_optimum_that_is_known_to_be_wrong_is_refused(load):
    with pytest.raises(InputError, match="given as 3, but it is exactly -3"):
        load({"x": QUBO}, "qubo", optimum=3)
    with pytest.raises(InputError, match="given as 3, but it is exactly 4"):
        load({"x": b"genotype,fitness\n01,4\n10,2\n"}, "table", optimum=3)


def test_a_recorded_energy_serves_unless_the_config_says_otherwise(load):
    couplings = [f"{i} {j} 1" for i in range(40) for j in range(i)]
    files = {"x": "\n".join([f"-780 {'0' * 40}", "780", *couplings]).encode()}
    assert optima(load(files, "ising")) == [-780]
    assert optima(load(files, "ising", optimum=-782)) == [-782]
    assert optima(load(files, "ising", direction="maximize")) == [None]


def test_a_cell_depends_on_the_optima_of_its_own_files_alone(load):
    def key(name, **keys):
        point = load({name: WIDE}, "maxcut", **keys)
        return identity(point.problem_settings.as_used(point.problem), point.problem.file_hashes.values())

    assert key("a")["settings"] == {"type": "file", "format": "maxcut", "direction": "maximize"}
    assert key("a") == key("a", direction="maximize") != key("a", direction="minimize")
    both = {"a": 400, "b": 401}
    assert key("a", optimum=both) == key("b", optimum={"b": 400}) == key("a", optimum=400)
    assert key("a", optimum=both) != key("b", optimum=both) != key("b")


def test_columns_are_two_and_for_tables(load):
    table = {"x": b"v,w\n01,4\n10,2\n"}
    assert optima(load(table, "table", columns=["V", "w"])) == [4]
    for format, columns, message in [
        ("table", ["v"], "two different"),
        ("table", ["v", "V"], "two different"),
        ("qubo", ["v", "w"], "only for format: table"),
    ]:
        with pytest.raises(InputError, match=message):
            load(table, format, columns=columns)
