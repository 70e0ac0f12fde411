import pytest
from click.testing import CliRunner

from maxent_eda.cli.commands import check
from maxent_eda.config.loader import load_algorithm
from maxent_eda.core.errors import InputError
from maxent_eda.operators.selection import Tournament, Truncation

PROBLEM = "problem: {type: nk, n: 16, k: 3}\n"


def tuned(entry, rest=""):
    return f"{PROBLEM}algorithms:\n  a.1: {{{entry}}}\n  plain: ga\n{rest}"


def values(study):
    return [configuration.values for configuration in study.points[0].grids["a.1"].configurations]


def test_every_combination_in_its_plain_spelling(load):
    entry = "type: ga, mutation: 0, Tune: {Population: [5e1, 100], Selection: {KEEP: [0.1, .5]}}"
    study = load(tuned(entry, "population: 7\nsweep: {problem.k: [1, 2]}"))
    assert values(study) == [{"population": p, "selection.keep": k} for p in (50, 100) for k in (0.1, 0.5)]
    for point in study.points:
        (grid,) = point.grids.values()
        assert not grid.bisects and point.algorithms["a.1"] == grid.configurations[0].settings
        assert grid.configurations[3].settings == load_algorithm(
            {"type": "ga", "mutation": 0, "population": 100, "selection": {"keep": 0.5}}
        )
        assert point.algorithms["plain"].population == 7


def test_whole_selections_and_options(load):
    study = load(tuned("type: ga, tune: {selection: [tournament, {keep: 0.5}]}"))
    selections = [each.settings.selection for each in study.points[0].grids["a.1"].configurations]
    assert selections == [Tournament(size=2), Truncation(keep=0.5)]
    entry = "type: python, class: 'json:JSONDecoder', options: {rate: 1}, tune: {options.Rate: [2, x]}"
    study = load(tuned(entry))
    assert values(study) == [{"options.Rate": 2}, {"options.Rate": "x"}]
    assert study.points[0].algorithms["a.1"].options == {"rate": 1, "Rate": 2}


@pytest.mark.parametrize(("kind", "default"), [("ga", 100), ("gomea", None), ("umda", 200)])
@pytest.mark.parametrize("word", ["bisect", "[Bisect]"])
def test_bisect_leaves_the_population_at_its_default(load, kind, default, word):
    study = load(tuned(f"type: {kind}, tune: {{population: {word}}}", "population: 7"))
    assert values(study) == [{}] and study.points[0].grids["a.1"].bisects
    assert study.points[0].algorithms["a.1"].population == default


def test_an_override_fixes_a_tuned_key(load, caplog):
    entry = "type: ga, tune: {population: bisect, mutation: [0, 1/n]}"
    study = load(tuned(entry, "sweep: {seed: [1, 2]}"), ["algorithms.a.1.population=50"])
    assert values(study) == [{"mutation": 0}, {"mutation": "1/n"}]
    assert not study.points[0].grids["a.1"].bisects and study.points[0].algorithms["a.1"].population == 50
    assert caplog.text.count("not tuned") == 1


def test_overrides_of_tune_win_over_the_file(load):
    text = tuned("type: ga, population: 9, tune: {selection: {keep: [0.1]}, mutation: [0]}")
    overrides = ["selection.keep=[0.3]", "population=[4]", "mutation="]
    study = load(text, [f"algorithms.a.1.tune.{override}" for override in overrides])
    assert values(study) == [{"selection.keep": 0.3, "population": 4}]
    study = load(text, ["algorithms.a.1.tune.selection=[tournament]"])
    assert values(study) == [{"selection": {"type": "tournament", "size": 2}, "mutation": 0}]
    assert not load(text, ["algorithms.a.1.tune="]).points[0].grids


def test_an_override_of_a_whole_algorithm_ends_earlier_ones_within_it(load):
    overrides = ["algorithms.a.1.population=5", "algorithms.a.1={type: ga, tune: {population: [4]}}"]
    assert values(load(tuned("type: ga"), overrides)) == [{"population": 4}]


def test_a_tuned_key_replaces_a_merged_one(load):
    text = PROBLEM + "algorithms: {b: &b {type: ga, population: 9}, a.1: {<<: *b, tune: {population: [4]}}}"
    assert values(load(text)) == [{"population": 4}]


@pytest.mark.parametrize(
    ("entry", "rest", "expected"),
    [
        ("type: ga, population: 5, tune: {population: [4]}", "", "population: is both tuned and set"),
        ("type: ga, selection: {keep: 1}, tune: {selection: [tournament]}", "", "both tuned and set"),
        ("type: ga, tune: {population: bisect}", "sweep: {algorithms.a.1.population: [4]}", "and swept"),
        ("type: ga", "sweep: {algorithms.a.1.tune.population: [[4]]}", "cannot be swept"),
        ("type: p3, tune: {population: bisect}", "", "p3 has no population"),
        ("type: ga, tune: {mutation: bisect}", "", "needs a list"),
        ("type: ga, population: bisect", "", "write tune: {population: bisect}"),
        ("type: ga, population: [4, 8]", "", "tune: {population: [...]}"),
        ("type: ga, tune: [population]", "", "tune: must be a mapping"),
        ("type: ga, tunes: {population: [4]}", "", "did you mean 'tune'"),
        ("type: ga, tune: {popluation: [4, 5]}", "", "did you mean 'population'"),
        ("type: ga, tune: {type: [ga, umda]}", "", "cannot be tuned"),
        ("type: ga, tune: {population: [100, 1e2]}", "", "tune.population: has the value 100 twice"),
        ("type: ga, tune: {population: [4], Population: [5]}", "", "given twice"),
        (
            "type: ga, tune: {selection.keep: [0.5,\n      20]}",
            "",
            "4: algorithms.a.1.selection.keep: must be",
        ),
        (
            "type: maxent, tune: {cliques: [[[0]], [[9]]]}",
            "sweep: {problem.n: [16, 8]}",
            "3: algorithms.a.1.cl",
        ),
        (f"type: ga, tune: {{population: {[*range(2, 1003)]}}}", "", "limit of 1,000"),
        (f"type: ga, tune: {{population: {[*range(2, 999)]}}}", f"sweep: {{seed: {[*range(99)]}}}", "50,000"),
        ("type: ga", "tune: {population: [4]}", "belongs inside an algorithm"),
    ],
    ids=lambda text: text[:50],
)
def test_refusals(refusal, entry, rest, expected):
    (message,) = refusal(tuned(entry, rest))
    assert expected in message


def test_a_single_search_cannot_be_tuned():
    with pytest.raises(InputError, match="tune: needs the trials of a study"):
        load_algorithm({"type": "ga", "tune": {"population": [4, 8]}})


def test_check_bounds_the_work_of_tuning(tmp_path):
    entry = "type: ga, tune: {population: bisect, mutation: [0, 0.1]}"
    (tmp_path / "a.yaml").write_text(tuned(entry, "evaluations: 32\ntuning: {trials: 5}"))
    output = CliRunner().invoke(check, [str(tmp_path / "a.yaml")]).output
    # Two rates, each with populations 4, 8, 16 and 32, and four more between two of those.
    assert output.endswith("at most 80 more trials and 2,560 evaluations\n")
