"""Results in a notebook: as HTML, DataFrames and figures."""

import dataclasses
import pickle
import re
import shutil
import subprocess
import sys

import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure

from sweepmart.analysis import PlanOptions, RecordList, SweepmartError, Warehouse
from sweepmart.cli.main import app_for
from tests.analysis.report.sweeps import MARKUP, scores
from tests.helpers import EXAMPLES

pytestmark = pytest.mark.slow
BEFORE = scores({"a": 0.8, MARKUP: 0.6})
AFTER = scores({"a": 0.8, MARKUP: 0.3}, seed=1)


@pytest.fixture(scope="module")
def results(empty_warehouse, tmp_path_factory):
    store = Warehouse(shutil.copy(empty_warehouse, tmp_path_factory.mktemp("notebook") / "w.duckdb"))
    store.ingest(BEFORE, sweep="n", labels={"commit": "abc"})
    return {
        "analysis": store.analyze(AFTER, sweep="n"),
        "comparison": store.diff("n~1", "n"),
        "audit": store.cases("n"),
        "judges": store.judges("n"),
        "case": store.case("c1", "n"),
        "history": store.history("n"),
        "plan": store.plan(EXAMPLES / "bug-fixing/eval.yaml", PlanOptions(cases=10)),
        "query": store.sql("select condition, mean, mean, map {'k': 1} as m from history.conditions"),
        "sweeps": store.sweeps(),
    }


def tables_of(results):
    for result in results.values():
        if isinstance(result, RecordList):
            yield result
        else:
            yield from (value for value in vars(result).values() if isinstance(value, RecordList))


def test_every_result_shows_as_html_that_keeps_to_itself(results):
    for result in [*results.values(), results["analysis"].conditions]:
        markup = result._repr_html_()
        (styles,) = re.findall(r"<style.*?>(.*?)</style>", markup, re.DOTALL)
        rules = re.sub(r"/\*.*?\*/|@media[^{]*\{|\([^{}]*\)", "", styles)
        selectors = [own.strip() for found in re.findall(r"([^{}]+)\{", rules) for own in found.split(",")]
        assert [own for own in selectors if not own.startswith(".sweepmart")] == []
        assert "<p" in markup or "<table" in markup
        assert "<img" not in markup and "<script" not in markup
    assert "<svg" in results["analysis"]._repr_html_() and "got worse" in results["comparison"]._repr_html_()


def test_every_table_is_a_list_and_a_frame(results):
    tables = list(tables_of(results))
    assert len(tables) > 25
    for table in tables:
        assert table == list(table) == pickle.loads(pickle.dumps(table))
        assert table.to_polars().shape == table.to_pandas().shape
        assert table.to_polars().height == len(table) and pl.Object not in table.to_polars().dtypes
    conditions = results["analysis"].conditions
    frame = conditions.to_polars()
    assert frame.columns == [field.name for field in dataclasses.fields(conditions[0])]
    assert frame["mean"].to_list() == [own.mean for own in conditions] == conditions.to_pandas()["mean"].tolist()
    assert frame["levels"].struct["model"].to_list() == [MARKUP, "a"] and frame["cost"].dtype == pl.Float64
    assert (
        results["query"].to_polars().columns
        == list(results["query"].to_pandas())
        == ["condition", "mean", "mean_", "m"]
    )


def test_what_is_taken_from_a_table_is_a_table(results):
    conditions = results["analysis"].conditions
    frame = conditions.to_polars()
    assert conditions[::-1].to_polars().equals(frame.reverse()) and conditions.copy().to_polars().equals(frame)
    assert list(conditions[:0].to_pandas()) == frame.columns
    assert dataclasses.asdict(results["analysis"])["conditions"].to_polars().rows() == frame.rows()
    assert "stands" in results["history"].standing_falls.to_polars().columns
    assert "p_exact" in results["analysis"].exact_differences.to_polars().columns


def test_records_keep_a_repeated_column(store):
    assert store.sql("select 1 as a, 2 as a").records() == [{"a": 1, "a_": 2}]


def test_plots_are_figures(results, tmp_path):
    plots = {name: list(results[name].plots()) for name in ("analysis", "comparison", "history")}
    assert plots == {"analysis": ["means", "forest", "heat_map"], "comparison": ["changes"], "history": ["trend"]}
    figure = results["comparison"].plots()["changes"]
    assert isinstance(figure, Figure) and figure._repr_svg_().startswith("<svg")


def test_frames_are_compared_and_audited_like_files(store, tmp_path):
    BEFORE.write_csv(tmp_path / "before.csv")
    AFTER.write_csv(tmp_path / "after.csv")
    from_files = store.diff("before.csv", "after.csv")
    in_pandas = pd.DataFrame(AFTER.to_dict(as_series=False))
    assert store.diff(BEFORE, in_pandas).cells == store.check("before.csv", AFTER).cells == from_files.cells
    assert store.moved_cases(AFTER, against=BEFORE).cases
    assert store.cases(in_pandas).summary.n_cases == 30 and len(store.judges(AFTER).means) == 2
    assert not any(sweep.by_name for sweep in store.sweeps())
    with pytest.raises(SweepmartError, match="needs another side"):
        store.diff(BEFORE)


def test_pyarrow_is_not_needed(store):
    script = """
import sys
sys.modules["pyarrow"] = None
import pandas as pd
from sweepmart.analysis import Warehouse
frame = pd.DataFrame({"model": "a", "case_id": ["c1", "c2"], "score": [0.0, 1.0]})
store = Warehouse()
for table in (store.diff(frame, frame.assign(score=0.5)).cells, store.sweeps(), store.sql("select 'a' as a")):
    assert len(table.to_pandas()) == len(table.to_polars()) > 0
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_every_command_has_a_method():
    commands = [command.name or command.callback.__name__ for command in app_for().registered_commands]
    assert [name for name in commands if not hasattr(Warehouse, name)] == []


def test_whole_numbers_and_booleans_stay_so_beside_a_null_in_pandas(store):
    store.ingest(BEFORE, sweep="t")
    frame = store.sql("select 9007199254740993 as n, true as b union all select null, null order by n").to_pandas()
    assert int(frame["n"][0]) == 9007199254740993
    assert frame[~frame["b"]].empty
    hashes = store.sql(f"select {2**64 - 1}::ubigint as n union all select null order by n").to_pandas()
    assert int(hashes["n"][0]) == 2**64 - 1


@pytest.mark.parametrize("index", ["model", "case_id", ["model", "case_id"]])
def test_a_named_index_counts_as_columns(store, index):
    frame = pd.DataFrame(BEFORE.to_dicts()).set_index(index)
    assert [own.n_cases for own in store.analyze(frame, sweep="t").conditions] == [30, 30]
