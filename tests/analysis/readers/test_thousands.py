"""1,234 and 1.234 are read as the rest of their table shows, or refused."""

import pytest
from pytest import approx

from sweepmart.analysis.core.errors import SweepmartError
from tests.analysis.readers.loaded import Loaded
from tests.helpers import write


def table(path, separator, **columns):
    rows = [["case", *columns]]
    rows += [[f"c{number}", *cells] for number, cells in enumerate(zip(*columns.values(), strict=True))]
    return write(path, "\n".join(separator.join(f'"{cell}"' for cell in row) for row in rows))


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    ("scores", "name", "cells", "expected"),
    [
        (["0,5", "1"], "tokens", ["1.230", "678"], [1230, 678]),
        (["0.5", "1"], "tokens", ["1,230", "678"], [1230, 678]),
        (["0.500", "1.000"], "tokens", ["123.000", "678.000"], [123, 678]),
        ("010", "tokens", ["1.230.000", "1.500", "7"], [1_230_000, 1500, 7]),
        ("010", "tokens", ["1,23,456", "1,500", "7"], [123_456, 1500, 7]),
        (["0.5", "1"], "tokens", ["812.333", "640.333"], [812, 640]),
        (["0", "1"], "latency_s", ["1.234", "2.518"], [1.234, 2.518]),
        (["0.5", "1"], "latency_s", ["1,234", "987"], [1234, 987]),
        (["0.5", "1"], "latency_s", ["1.234", "600"], [1.234, 600]),
        (["0,5", "1"], "latency_s", ["2,964", "3,484"], [2.964, 3.484]),
        (["0.5", "1"], "latency_s", ["2.964", "3.484"], [2.964, 3.484]),
        (["0,5", "1"], "latency_ms", ["1.764", "950"], [1.764, 0.95]),
        (["0", "1"], "latency_ms", ["1.763,8", "2.284,3"], [1.7638, 2.2843]),
        (["0", "1"], "latency_ms", ["1,763.8", "2,284"], [1.7638, 2.284]),
    ],
)
def test_the_other_numbers_show_the_decimal_mark(tmp_path, separator, scores, name, cells, expected):
    trials = Loaded(table(tmp_path / "t.csv", separator, score=scores, **{name: cells})).trials
    assert trials["total_tokens" if name == "tokens" else "seconds"].to_list() == approx(expected)


@pytest.mark.parametrize(
    ("scores", "cells", "expected"),
    [
        ("010", ["1.206,50 $", "1.300", "0,25"], [1206.5, 1300, 0.25]),
        (["0,5", "1"], ["1,125", "2,250"], [1.125, 2.25]),
        (["0.5", "1"], ["$900", "$1,234"], [900, 1234]),
    ],
)
def test_costs(tmp_path, scores, cells, expected):
    trials = Loaded(table(tmp_path / "t.tsv", "\t", score=scores, cost=cells)).trials
    assert trials["cost_usd"].to_list() == expected


def test_each_file_has_its_own_marks(tmp_path):
    table(tmp_path / "runs/a.csv", ";", model="aa", score=["0,5", "1"], latency_ms=["1.500", "2.500"])
    table(tmp_path / "runs/b.csv", ",", model="bb", score=["0.5", "1"], latency_ms=["3,500", "4,500"])
    table(tmp_path / "runs/c.csv", ",", model="cc", score="01", latency_ms=["5.125", "6.125"])
    assert sorted(Loaded(tmp_path / "runs").trials["seconds"]) == approx([0.005125, 0.006125, 1.5, 2.5, 3.5, 4.5])


def test_a_cost_is_not_read_by_another_files_marks(tmp_path):
    table(tmp_path / "runs/a.csv", ";", model="aa", score=["0,5", "1"], cost=["1,250", "2,125"])
    table(tmp_path / "runs/b.csv", ",", model="bb", score=["0.5", "1"], cost=["3.25", "4.5"])
    assert sorted(Loaded(tmp_path / "runs").trials["cost_usd"]) == [1.25, 2.125, 3.25, 4.5]


@pytest.mark.parametrize(
    ("separator", "columns"),
    [
        ("\t", {"score": "01", "latency_s": ["2,964", "3,484"]}),
        (";", {"score": "01", "tokens": ["1,230", "678"]}),
        (",", {"score": "01", "tokens": ["1.230", "678"]}),
        (";", {"score": ["1.230", "3.667"], "cost": ["0,5", "0,25"]}),
        (";", {"score": ["0,5", "1"], "latency_s": ["1.234", "2.518"]}),
        (";", {"score": "01", "latency_ms": ["812.345", "640.118"]}),
        ("\t", {"score": "01", "latency_ms": ["812,345", "640,118"]}),
        ("\t", {"score": "01", "latency_ms": ["1.234", "987"]}),
    ],
)
def test_what_stays_open_is_refused(tmp_path, separator, columns):
    with pytest.raises(SweepmartError, match=r"row 2: .* could be a fraction or thousands"):
        Loaded(table(tmp_path / "t.csv", separator, **columns))
