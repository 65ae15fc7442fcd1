"""What holds across the formats of other tools."""

import shutil

import pytest
from pytest import approx

from tests.helpers import FIXTURES, write

INSPECT = FIXTURES / "inspect"
PROMPTFOO = FIXTURES / "promptfoo/results.json"


@pytest.mark.slow
def test_formats_load_together_when_their_cases_agree(analyze, refused, tmp_path):
    table = write(tmp_path / "mine.csv", "model,case,score\nother,shapes/1,1\nother,shapes/2,1\n")
    (pair,) = analyze(INSPECT / "shapes.eval", table)["contrasts"]["model"]["pairs"]
    assert pair["estimate"] == approx((0.3 + 0.5) / 2 - 1)
    assert "share no case" in refused("analyze", table, PROMPTFOO)


@pytest.mark.parametrize(
    "source", [INSPECT / "letters.eval", INSPECT / "letters-high.json", PROMPTFOO], ids=lambda p: p.name
)
@pytest.mark.parametrize("kept", [0, 9, 3000])
def test_a_cut_off_file_stops_the_load(refused, tmp_path, source, kept):
    write(tmp_path / f"logs/cut{source.suffix}", source.read_bytes()[:kept])
    shutil.copy(source, tmp_path / "logs")
    error = refused("analyze", "logs")
    assert f"logs/cut{source.suffix}" in error and ("empty" if kept == 0 else "cut") in error.split(":", 2)[2]


def test_the_wrong_format_is_named(refused, tmp_path):
    assert "this Inspect log is not laid out as expected" in refused("analyze", PROMPTFOO, "--from", "inspect")
    assert "in no format that we read" in refused("analyze", write(tmp_path / "x.json", '{\n"a": 1\n}'))
