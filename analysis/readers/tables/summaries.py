"""Rows that sum up other rows. A case may be called `mean` too, so the numbers must bear the name out."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import polars as pl

from sweepmart.analysis.core.wording import count, listing
from sweepmart.analysis.readers.tables.summary_numbers import Match, Statistic, Suspect, matches
from sweepmart.analysis.readers.tables.table_file import CELL, ROW, TableFile

MEANS = "average|averages|avg|mean|mittelwert|durchschnitt|moyenne|promedio"
TOTALS = "total|totals|subtotal|sum|overall|all|summary|summe|gesamt"
RATES = "accuracy|pass rate|success rate"
# What is printed beside a mean, as by pandas' describe. Alone these are too often levels: effort `max`.
COMPANIONS: dict[str, Sequence[Statistic]] = {
    "median|50%": [pl.Series.median],
    "min|minimum": [pl.Series.min],
    "max|maximum": [pl.Series.max],
    "count|n": [pl.Series.count],
    "std|sd|stdev|stddev|std dev|standard deviation": [pl.Series.std, lambda numbers: numbers.std(ddof=0)],
}
LEADS: dict[str, Sequence[Statistic]] = {
    f"{MEANS}|{RATES}": [pl.Series.mean],
    TOTALS: [pl.Series.sum, pl.Series.mean],  # a total row adds up costs, but often averages scores
}
# `Grand total`, `**Mean score**` or `Average (gpt-4)`, but not a case such as `sum_of_digits`.
BEFORE = r"[*_\s]*((grand|overall|macro|micro|column|total)[ _-])?"
AFTER = r"([ _](scores?|accuracy|cost))?( ?\(.*\))?[*_:.\s]*"
LEAD_LABEL = rf"(?i)^{BEFORE}({'|'.join(LEADS)}){AFTER}$"
SUBTOTAL_LABEL = r"(?i)^(.+) (total|average)$"  # Excel's, after a level of the same column
COMPANION_LABEL = rf"(?i)^({'|'.join(COMPANIONS)})[.:]?$"
LONGEST_LABEL = 60
LABEL_COLUMNS = 3
MOST_ROWS = 1_000  # more rows than this under one label are data


def without_summary_rows(table: TableFile, case_keys: Sequence[str]) -> TableFile:
    case_columns = [CELL + key for key in case_keys if key in table.names][:1]
    first_columns = [CELL + key for key in table.names][:LABEL_COLUMNS]
    columns = list(dict.fromkeys([*case_columns, *first_columns]))
    columns = [column for column in columns if _could_hold_labels(table.frame[column])]
    leads = _suspects(table.frame, columns, _lead_labels)
    if not leads:
        return table
    companions = _beside(leads, _suspects(table.frame, columns, _companion_labels))
    summaries = _summaries(table.frame, leads, companions, case_columns)
    notes = list(table.notes)
    if summaries:
        rows = listing((f"row {row.number} ({row.label})" for row in summaries), 3)
        notes.append(f"{table.place}: left out {count(len(summaries), 'total or average row')}: {rows}.")
    last = leads[-1]
    is_bare_word = re.fullmatch(f"{MEANS}|{TOTALS}", last.label, re.IGNORECASE)
    is_a_level = len(leads) > 1 and leads[-2].label == last.label and leads[-2] not in summaries
    if is_bare_word and not is_a_level and last not in summaries and last.number == table.frame[ROW][-1]:
        notes.append(
            f"{table.place}: kept row {last.number} ({last.label}), for its numbers do not show that it sums up "
            "the others. If it does, remove it."
        )
    is_summary = pl.col(ROW).is_in([row.number for row in summaries])
    return replace(table, frame=table.frame.filter(~is_summary), notes=notes)


def _could_hold_labels(cells: pl.Series) -> bool:
    """Spares a search through transcripts."""
    return (cells.str.len_bytes() <= LONGEST_LABEL).any()


def _lead_labels(texts: pl.Series) -> pl.Series:
    labels = texts.filter(texts.str.contains(f"{LEAD_LABEL}|{SUBTOTAL_LABEL}"))
    is_subtotal = labels.str.extract(SUBTOTAL_LABEL).is_in(texts.implode())
    return labels.filter(labels.str.contains(LEAD_LABEL) | is_subtotal)


def _companion_labels(texts: pl.Series) -> pl.Series:
    return texts.filter(texts.str.contains(COMPANION_LABEL))


def _suspects(
    frame: pl.DataFrame, columns: Sequence[str], labels_among: Callable[[pl.Series], pl.Series]
) -> list[Suspect]:
    found: dict[int, Suspect] = {}
    for column in columns:
        labels = labels_among(frame[column].unique())
        if labels.is_empty():
            continue
        rows = frame.filter(pl.col(column).is_in(labels.implode()))
        rows = rows.filter(pl.len().over(column) <= MOST_ROWS)
        for row in rows.iter_rows(named=True):
            cells = {name: cell for name, cell in row.items() if cell is not None and name not in (ROW, column)}
            found.setdefault(row[ROW], Suspect(number=row[ROW], column=column, cells=cells, label=row[column]))
    return [found[number] for number in sorted(found)]


def _beside(leads: Sequence[Suspect], companions: Sequence[Suspect]) -> list[Suspect]:
    """The companions that stand in one run of rows with a lead."""
    by_number = {row.number: row for row in companions}
    found = []
    for lead in leads:
        for step in (-1, 1):
            number = lead.number + step
            while number in by_number:
                found.append(by_number.pop(number))
                number += step
    return found


def _summaries(
    frame: pl.DataFrame, leads: Sequence[Suspect], companions: Sequence[Suspect], case_columns: Sequence[str]
) -> list[Suspect]:
    """Rows under one label stand or fall together, as a case appears under every condition."""
    by_label: dict[tuple[str, str], list[Suspect]] = {}
    for row in leads:
        by_label.setdefault((row.column, row.label), []).append(row)
    # Only a table that ends in a suspect is made of blocks, each with its subtotal.
    in_blocks = len(leads) > 1 and frame[ROW][-1] in {row.number for row in (*leads, *companions)}
    found: list[Suspect] = []
    for rows in by_label.values():
        # The other suspects may be summaries themselves, or cases that these rows sum up.
        neighbours = _beside(rows, [*leads, *companions])
        choices = dict.fromkeys(
            frozenset(row.number for row in others)
            for others in ([*leads, *companions], [*rows, *found, *neighbours], [*rows, *found])
        )
        is_case_column = rows[0].column in case_columns
        if any(_all_sum_up(rows, _without(frame, numbers), is_case_column, in_blocks) for numbers in choices):
            found += rows
    beside = _beside(found, companions)
    data = _without(frame, {row.number for row in (*found, *beside)})
    found += [row for row in beside if matches(row, _statistics(row.label), data, in_blocks)]
    return sorted(found, key=lambda row: row.number)


def _without(frame: pl.DataFrame, numbers: Collection[int]) -> pl.DataFrame:
    return frame.filter(~pl.col(ROW).is_in(list(numbers)))


def _all_sum_up(rows: Sequence[Suspect], data: pl.DataFrame, is_case_column: bool, in_blocks: bool) -> bool:
    found: list[Match] = []
    for row in rows:
        match = matches(row, _statistics(row.label), data, in_blocks)
        if match is None:
            return False
        found.append(match)
    # A row for every case is a condition, such as an ensemble or context `all`.
    if not is_case_column and len(rows) > min(match.n_rows for match in found):
        return False
    # One number that any case might have scored is chance.
    return any(match.stands_out for match in found) or sum(match.n_telling for match in found) > 1


def _statistics(label: str) -> Sequence[Statistic]:
    for words, statistics in COMPANIONS.items():
        if re.fullmatch(f"({words})[.:]?", label, re.IGNORECASE):
            return statistics
    return [
        statistic
        for words, statistics in LEADS.items()
        if re.search(words, label, re.IGNORECASE)
        for statistic in statistics
    ]
