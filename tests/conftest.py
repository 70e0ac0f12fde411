import pytest
from hypothesis import settings

from maxent_eda.report.results import read_results

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture
def tables_only(monkeypatch):
    """Runs write their CSVs but draw nothing, which takes most of a small run's time."""

    def write_tables(run):
        results = read_results(run)
        results.write_csvs(run.folder)
        return results

    monkeypatch.setattr("maxent_eda.api.studies.write_outputs", write_tables)
