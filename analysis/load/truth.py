"""`--truth`: a sweep in which trusted labels are a judge of their own, outside the composite."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import polars as pl

from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.load.ingest import Ingestion
from sweepmart.analysis.options.load import LoadOptions
from sweepmart.analysis.readers.rows import TRIAL_KEY, SweepRows
from sweepmart.analysis.readers.tables import values
from sweepmart.analysis.readers.tables.files import read_tables
from sweepmart.analysis.readers.tables.table_file import CELL
from sweepmart.analysis.records.judges import KEY_COLUMN, LABEL_COLUMN
from sweepmart.analysis.records.sweep import Sweep
from sweepmart.analysis.warehouse.trusted_labels import trial_key

FILE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".ods")

Labels = Mapping[str, float | bool]  # by a trial's key


def is_file_of_labels(truth: str) -> bool:
    return Path(truth).suffix.lower() in FILE_SUFFIXES


def store_with_truth(
    ingestion: Ingestion, source: object, name: str | None, labels: Mapping[str, str], load: LoadOptions, truth: str
) -> tuple[Sweep, str]:
    """The sweep, and the name that the trusted judge has in it. `truth` is a judge or a file of labels."""
    if not is_file_of_labels(truth):
        return ingestion.run(source, name, labels, load.setting_aside(truth), to_analyse=True), truth

    trusted = _read_labels(Path(truth))
    drawn_from = next(iter(trusted)).partition("_")[0]
    if source is None and name is None:
        name = drawn_from
    sweep = ingestion.run(source, name, labels, load.without_range(LABEL_COLUMN), to_analyse=True)
    if sweep.sweep_id != drawn_from:
        raise SweepmartError(
            f"{truth} was drawn from sweep {drawn_from}, not {sweep.sweep_id}. "
            "Give it with no path, sweep or loading flag."
        )
    return _with_labels(ingestion, sweep, trusted, load), LABEL_COLUMN


def _read_labels(path: Path) -> Labels:
    table, *_ = read_tables(path, [KEY_COLUMN], None)
    if not {KEY_COLUMN, LABEL_COLUMN} <= table.names.keys() or not table.frame[CELL + LABEL_COLUMN].count():
        raise SweepmartError(
            f"{path}: no labels in a column {LABEL_COLUMN!r} beside {KEY_COLUMN!r}. Fill in the file that "
            "`sweepmart judges --sample N` writes."
        )
    cells = table.frame.select(CELL + KEY_COLUMN, CELL + LABEL_COLUMN).drop_nulls().unique(maintain_order=True)
    if (repeated := cells.filter(pl.nth(0).is_duplicated())).height:
        raise SweepmartError(f"{path}: trial {repeated[0, 0]} has two different labels. Keep one.")
    texts = cells.to_series(1).unique(maintain_order=True)
    try:
        meanings = values.scores(texts, decimal_comma=table.decimal_comma, pass_fail=values.is_pass_fail(texts))
    except values.UnreadableError as error:
        raise SweepmartError(f"{path}: the label {error.text!r} {error.problem}.") from error
    usable = {text: meaning for text, meaning in meanings.items() if not isinstance(meaning, str)}
    if not usable:
        raise SweepmartError(f"{path}: labels must be pass/fail or numbers, not {texts[0]!r}.")
    return {key: usable[text] for key, text in cells.iter_rows() if text in usable}


def _with_labels(ingestion: Ingestion, sweep: Sweep, trusted: Labels, load: LoadOptions) -> Sweep:
    content = ingestion.stored_content(sweep)
    rows = content.rows
    assert isinstance(rows, SweepRows)
    if LABEL_COLUMN in rows.judges:
        raise SweepmartError(
            f"The sweep has a judge named {LABEL_COLUMN!r} already. Use it with --truth {LABEL_COLUMN}."
        )
    trials = {trial_key(sweep.sweep_id, *trial): trial for trial in rows.trials.select(TRIAL_KEY).iter_rows()}
    if unknown := [key for key in trusted if key not in trials]:
        raise SweepmartError(
            f"--truth: {unknown[0]!r} is no trial of sweep {sweep.sweep_id}. Leave that column as drawn."
        )
    added = [
        {
            **dict(zip(TRIAL_KEY, trials[key], strict=True)),
            "judge": LABEL_COLUMN,
            "passed" if isinstance(label, bool) else "number": label,
            "is_headline": False,
        }
        for key, label in trusted.items()
    ]
    scores = pl.concat([rows.scores, pl.DataFrame(added, rows.scores.schema)])
    # Labels from 0 to 1 must not take on a range that was given for all the judges.
    ranges: dict[str | None, tuple[float, float]] = {}
    if bounds := load.ranges.get(LABEL_COLUMN, (0, 1) if max(trusted.values()) <= 1 else None):
        ranges[LABEL_COLUMN] = bounds
    settings = content.settings.with_flags(LoadOptions(truth=LABEL_COLUMN, ranges=ranges))
    content = replace(content, rows=replace(rows, scores=scores), settings=settings)
    return ingestion.store(ingestion.derive(sweep, content, LoadOptions(), {}), sweep.labels, by_name=False)
