import pytest

BASE = "problem: {type: onemax, n: 8}\nalgorithms: {GA: ga, p3: p3}\n"


def test_defaults_stay_out_of_the_resolved_config(load):
    study = load(BASE + "tuning:\nrecord: []\nreport: {}")
    assert (study.metric, study.report.baseline, study.record, study.tuning_trials) == (
        "fitness",
        None,
        (),
        30,
    )
    assert list(study.document)[-2:] == ["problem", "algorithms"]


def test_spellings(load):
    study = load(BASE + "Tuning: {Trials: 1e1}\nrecord: Entropy\nreport: {metric: AOCC, bounds: [8, 0]}")
    assert (study.metric, study.record, study.tuning_trials) == ("aocc", ("entropy",), 10)
    assert study.points[0].bounds == (0, 8)
    reports = [load(BASE, [f"report.baseline={word}"]).report for word in ("GA", "All")]
    assert [report.baseline for report in reports] == ["GA", "all"]


@pytest.mark.parametrize(("stops", "metric"), [("[yes]", "evaluations"), ("[yes, no]", "fitness")])
def test_the_default_metric(load, stops, metric):
    assert load(f"{BASE}sweep: {{stop_at_optimum: {stops}}}").metric == metric


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("metric: aocc", "belongs inside report"),
        ("tuning: 30", "tuning: must be a mapping such as {trials: 30}"),
        ("tuning: {trials: 0}", "tuning.trials: must be at least 1"),
        ("tuning: {trails: 5}", "did you mean 'trials'"),
        ("record: [entopy]", "did you mean 'entropy'"),
        ("record: {entropy: true}", "record: needs a list"),
        ("report: {metric: evals}", "report.metric: 'evals' is unknown"),
        ("report: {baseline: ga}", "no algorithm labelled 'ga'; did you mean 'GA'"),
        ("report: {bounds: [1]}", "two different numbers"),
        ("report: {bounds: [1, 1]}", "two different numbers"),
        ("report: {bounds: [0, .inf]}", "report.bounds: must be"),
        ("report: {bounds: 5}", "report.bounds: needs a list"),
        ("report: {bounds: {low: 0, high: 8}}", "as in [0, 100]"),
        ("report: {bounds: {onemax: [0, 8]}}", "only with 'problems'"),
        ("sweep: {report.metric: [aocc]}", "cannot be swept"),
        ("sweep: {tuning: {trials: [1]}}", "cannot be swept"),
        ("sweep: {record: [entropy]}", "cannot be swept"),
    ],
)
def test_refusals(refusal, text, expected):
    (message,) = refusal(BASE + text)
    assert message.startswith("3: ") and expected in message


def test_a_baseline_that_could_mean_two_things(refusal):
    (message,) = refusal(BASE, ["algorithms.all=ga", "report.baseline=all"])
    assert "another label" in message
