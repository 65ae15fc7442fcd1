"""A history's charts and heading, where loads went wrong."""

from dataclasses import replace

import polars as pl
import pytest

from sweepmart.analysis.records.history import HistoryMark, MarkKind
from tests.analysis.report.sweeps import scores

pytestmark = pytest.mark.slow


def load_nights(store, outages):
    """`outages` has, for each night, the models whose trials all errored."""
    for night, models in enumerate(outages):
        is_hit = pl.col("model").is_in(list(models))
        frame = scores({"a": 0.8, "b": 0.6}, seed=night)
        store.ingest(
            frame.with_columns(error=pl.when(is_hit).then(pl.lit("503")), score=pl.when(~is_hit).then("score")),
            sweep="t",
        )


def drawn_loads(history):
    """Of each line in the trend. Marks are lines too, from a load to itself."""
    (axes,) = history.plots()["trend"].axes
    return [list(line.get_xdata()) for line in axes.lines if len(set(line.get_xdata())) > 1]


def test_an_outage_is_not_drawn_as_a_fall(store, cli):
    load_nights(store, ["", "ab", "", "", "b"])
    assert drawn_loads(store.history("t")) == [[1, 3, 4, 5], [1, 3, 4]]
    rows = {row[0]: row[1:] for row in map(str.split, cli("history", "t").out.splitlines()) if row}
    assert [[bar == "·" for bar in rows[name][0]] for name in "ab"] == [[0, 1, 0, 0, 0], [0, 1, 0, 0, 1]]
    assert rows["b"][1:] == ["0.60-0.61", "outage"]


@pytest.mark.parametrize(("hit", "has_trend"), [("b", True), ("ab", False)])
def test_a_condition_may_have_nothing_but_outages(store, cli, hit, has_trend):
    load_nights(store, [hit, hit])
    assert ('id="trend"' in store.report("t")) == has_trend
    assert " b outage " in cli("history", "t").words


def test_an_odd_last_load_is_not_headed_as_an_all_clear(store):
    load_nights(store, [""] * 4)
    history = store.history("t")
    assert 'id="status">no fall stands<' in history._repr_html_()
    odd = replace(history, marks=[HistoryMark(load=4, kind=MarkKind.ODD, text="Odd.")])
    assert 'id="status">cannot tell<' in odd._repr_html_()


def test_an_outage_is_stored_with_its_conditions_and_is_not_drawn_as_a_saving(store):
    for night, (cost, error) in enumerate([(0.02, None), (0.03, None), (0.001, "503"), (0.02, None)]):
        is_hit = (pl.col("model") == "b") & (error is not None)
        store.ingest(
            scores({"a": 0.8, "b": 0.6}, seed=night).with_columns(
                error=pl.when(is_hit).then(pl.lit(error, pl.String)), score=pl.when(~is_hit).then("score"), cost=cost
            ),
            sweep="t",
        )
    (axes,) = store.history("t").plots()["cost_trend"].axes
    assert list(axes.lines[0].get_xdata()) == [1, 2, 4]
    stored = store.sql("select load, condition from results.history_points where is_outage order by all")
    assert stored.rows == [(3, "b"), (3, None)]
