"""The cached empty warehouse saves time, and nothing else depends on it."""

import pytest

from sweepmart.analysis import Warehouse
from sweepmart.analysis.warehouse.duck import template
from tests.helpers import write, write_scores


@pytest.fixture
def builds(empty_warehouse, tmp_path, monkeypatch):
    """Grows by one each time that dbt would have run."""
    calls = []

    def build():
        calls.append("dbt")
        return empty_warehouse.read_bytes()

    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setattr(template, "_build", build)
    return calls


def n_trials_in_a_new_warehouse(path):
    return Warehouse(path).ingest(write_scores(path.with_suffix(".csv"), a=[0, 1])).n_trials


@pytest.mark.slow
@pytest.mark.parametrize(
    "damage", [lambda whole: b"", lambda whole: whole[:-9], lambda whole: whole[:99] + whole[100:]]
)
def test_dbt_runs_once_and_again_only_if_the_cache_is_damaged(builds, tmp_path, damage):
    assert [n_trials_in_a_new_warehouse(tmp_path / name) for name in "ab"] == [2, 2]
    assert len(builds) == 1
    (cached,) = (tmp_path / "cache/sweepmart").iterdir()
    cached.write_bytes(damage(cached.read_bytes()))
    assert [n_trials_in_a_new_warehouse(tmp_path / name) for name in "cd"] == [2, 2]
    assert len(builds) == 2


def test_a_cache_that_cannot_be_written_costs_only_time(builds, tmp_path):
    write(tmp_path / "cache", "a file where the folder should be")
    assert [n_trials_in_a_new_warehouse(tmp_path / name) for name in "ab"] == [2, 2]
    assert len(builds) == 2
