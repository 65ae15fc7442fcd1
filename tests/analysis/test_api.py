import ast
import dataclasses
import enum
import inspect
import typing
from collections import Counter

import pytest

from sweepmart import analysis
from sweepmart.analysis import CompareOptions, LoadOptions, Warehouse
from tests.helpers import ROOT, write, write_scores


def types_within(annotation, seen):
    for argument in typing.get_args(annotation):
        types_within(argument, seen)
    is_record = dataclasses.is_dataclass(annotation)
    if (is_record or isinstance(annotation, enum.EnumType)) and annotation not in seen:
        seen.add(annotation)
        for field in typing.get_type_hints(annotation).values() if is_record else ():
            types_within(field, seen)


def test_every_type_that_the_api_returns_is_exported():
    returned = set()
    for name, method in inspect.getmembers(Warehouse, inspect.isfunction):
        if not name.startswith("_"):
            types_within(typing.get_type_hints(method)["return"], returned)
    assert {"Sweep", "Plan", "Term", "Outcome"} <= {kind.__name__ for kind in returned}
    assert [kind for kind in returned if kind.__name__ not in analysis.__all__] == []


@pytest.mark.slow
def test_no_two_classes_share_a_name():
    trees = [ast.parse(file.read_text()) for folder in ("analysis", "cli") for file in (ROOT / folder).rglob("*.py")]
    names = Counter(node.name for tree in trees for node in ast.walk(tree) if isinstance(node, ast.ClassDef))
    assert [name for name, times in names.items() if times > 1] == []


@pytest.mark.slow
def test_strings_serve_for_paths_and_single_names(store, tmp_path):
    write_scores(tmp_path / "old.csv", a=[2, 6], b=[0, 0])
    write_scores(tmp_path / "new.csv", a=[4, 10], b=[0, 0])
    write(tmp_path / "eval.yaml", "judges: [{name: score, score_range: [0, 10]}]")
    load = LoadOptions(config="eval.yaml", scores="score", factors="model", only={"model": "a"})
    (cell,) = store.diff("old.csv", "new.csv", load=load, options=CompareOptions(measures="score")).cells
    assert (cell.measure, cell.change) == ("score", pytest.approx(0.3))


def test_empty_lists_are_no_flags_and_labels_need_not_be_text(store, tmp_path):
    stored = store.ingest(write_scores(tmp_path / "t.csv", a=[0, 1]), labels={"build": 7})
    assert stored.labels == {"build": "7"}
    assert store.ingest(sweep="t", load=LoadOptions(factors=[], scores=[])) == stored
