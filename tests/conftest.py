import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def tables_only(monkeypatch):
    """Runs write their CSVs but draw nothing, which takes most of a small run's time."""
    monkeypatch.setattr("maxent_eda.report.outputs.write_report", lambda *_: None)
    monkeypatch.setattr("maxent_eda.api.reports.write_report", lambda *_: None)
