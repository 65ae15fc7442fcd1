"""From tables' cells to trials and scores."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.secrets import RedactionReport, excerpt
from sweepmart.analysis.core.wording import count, listing
from sweepmart.analysis.options.load import LoadOptions
from sweepmart.analysis.options.questions import TableReading, with_answer
from sweepmart.analysis.readers.base import LEVEL, SCORE_COLUMNS, TAG, Format, ReadRequest, ReadRows
from sweepmart.analysis.readers.details import DETAIL_COLUMNS, MOST_SECONDS, MOST_TOKENS
from sweepmart.analysis.readers.evidence import no_evidence
from sweepmart.analysis.readers.tables import headers, values
from sweepmart.analysis.readers.tables.cases import find_case
from sweepmart.analysis.readers.tables.cells import Cells
from sweepmart.analysis.readers.tables.copies import without_copies
from sweepmart.analysis.readers.tables.credentials import without_credentials
from sweepmart.analysis.readers.tables.files import from_frame, is_table
from sweepmart.analysis.readers.tables.groups import with_grouped_cases
from sweepmart.analysis.readers.tables.narrowing import narrowed
from sweepmart.analysis.readers.tables.origins import with_origins
from sweepmart.analysis.readers.tables.parsed import case_keys, tables_in
from sweepmart.analysis.readers.tables.roles import Detail, Roles, as_options, describe_roles
from sweepmart.analysis.readers.tables.settle import settle_roles
from sweepmart.analysis.readers.tables.shape import Shape
from sweepmart.analysis.readers.tables.side_tables import with_results
from sweepmart.analysis.readers.tables.table_file import CELL, TableFile
from sweepmart.analysis.readers.tables.texts import describe_texts, table_evidence, text_columns
from sweepmart.analysis.readers.tables.wide import WideQuestionError, stacked


def holding_results(paths: Sequence[Path], options: LoadOptions) -> list[Path]:
    """Of a folder's tables."""
    if len(paths) < 2:
        return list(paths)
    tables = [table for path in paths for table in tables_in(path, options)]
    return list(dict.fromkeys(table.path for table in with_results(tables, case_keys(options))))


def read(request: ReadRequest) -> ReadRows:
    tables = []
    notes = []
    for _, path in request.each():
        sheets = tables_in(path, request.options)
        kept = with_results(sheets, case_keys(request.options))
        tables += kept
        if skipped := [str(sheet.sheet) for sheet in sheets if sheet.place not in {table.place for table in kept}]:
            notes.append(f"{path}: skipped {count(len(skipped), 'sheet')}; name one with --sheet: {listing(skipped)}.")
    rows = _read(tables, request)
    return replace(rows, notes=[*notes, *rows.notes])


def read_frame(frame: object, request: ReadRequest) -> ReadRows:
    try:
        # pandas' own converter needs pyarrow, which is no dependency of ours.
        if type(frame).__module__.partition(".")[0] == "pandas":
            text = _with_index_as_columns(frame).astype("string").to_dict("list")
            frame = {str(name): pl.Series(cells, dtype=pl.String) for name, cells in text.items()}
        table = from_frame(pl.DataFrame(frame), request.sources[0].path)  # type: ignore[arg-type]
    except (TypeError, pl.exceptions.PolarsError) as error:
        raise SweepmartError(f"Give a path or a DataFrame; this is neither ({excerpt(str(error))}).") from error
    return _read([table], request)


def _with_index_as_columns(frame: Any) -> Any:
    """After `set_index` or `groupby`, the cases and factors are in a pandas frame's index."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _read(tables: Sequence[TableFile], request: ReadRequest) -> ReadRows:
    tables, copies = without_copies(tables)
    numbers = {source.path: number for number, source in enumerate(request.sources)}
    source_numbers = [numbers[table.path] for table in tables]
    cells, left_out = without_credentials(Cells.of(tables), request.options, request.declared_judges)
    cells = with_origins(cells, tables, [request.sources[number] for number in source_numbers])
    try:
        rows = _rows(cells, tables, request)
    except WideQuestionError as question:
        if not question.is_plain:
            raise
        rows = _rows(cells, tables, replace(request, options=with_answer(request.options, question.answers[0])))
    notes = [note for table in tables for note in table.notes]
    notes += [*copies, *RedactionReport(left_out=set(left_out)).notes(), *rows.notes]
    source = pl.Series("source", source_numbers, pl.Int64).gather(rows.trials["source"])
    return replace(rows, trials=rows.trials.with_columns(source), notes=notes)


def _rows(cells: Cells, tables: Sequence[TableFile], request: ReadRequest) -> ReadRows:
    """Here `source` counts the tables, of which a workbook has several."""
    options = request.options
    notes = []
    flags_applied = set()
    if options.wide:
        flags_applied |= set(options.scores)
        cells, options, note = stacked(cells, options.wide, options)
        notes.append(note)
    for name, wanted in options.only.items():
        if (key := headers.key(name)) in cells.names:
            before, cells = cells.frame.height, narrowed(cells, key, name, wanted)
            notes.append(f"--only {name} left out {count(before - cells.frame.height, 'row')}.")
            flags_applied.add(name)
    if options.case_within:
        case = find_case(Shape(cells), options)
        cells = with_grouped_cases(cells, case, options.case_within)
        options = replace(options, case=cells.typed(case))
    roles = settle_roles(cells, replace(request, options=options))
    for table in () if options.wide else tables:
        if not headers.first(roles.scores, table.names):
            raise SweepmartError(f"{table.place}: no {next(iter(roles.scores))!r} column, as the other tables have.")
    flags_applied |= {name for name in options.scores if headers.key(name) in roles.scores}
    texts = text_columns(cells, roles, options.wide) if options.keeps_evidence else []
    described = [*describe_roles(roles, cells, also_used={text.key for text in texts}), *describe_texts(texts, cells)]
    as_flags = LoadOptions(wide=options.wide, case=options.case) if options.wide else as_options(roles, cells)
    cells = _numbered(_with_plain_spaces(cells, roles.case), roles)
    scores = _scores(cells, roles, labelled={headers.key(name) for name in options.also_read})
    return ReadRows(
        trials=_trials(cells, roles, scores),
        scores=scores,
        notes=[*notes, *described],
        flags_applied=frozenset(flags_applied),
        reading=TableReading(options=as_flags, summary=described[0]),
        evidence=table_evidence(cells, roles, texts, options.wide) if options.keeps_evidence else no_evidence(),
    )


def _with_plain_spaces(cells: Cells, case: str) -> Cells:
    """A question that was pasted once with no-break spaces is the same case as its other rows."""
    ids = cells.column(case)
    plain = ids.str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True)
    if plain.equals(ids):
        return cells
    return replace(cells, frame=cells.frame.with_columns(plain.zip_with(plain.is_in(ids.implode()), ids)))


def _numbered(cells: Cells, roles: Roles) -> Cells:
    """Adds `trial`. With one row per score, a judge's nth row for a case belongs to that case's nth trial."""
    for key in roles.factors:
        cells.require_filled(key, "level")
    frame = cells.frame.with_columns(cells.levels(key) for key in roles.factors)
    if roles.judge is None:
        return replace(cells, frame=frame.with_columns(trial=pl.int_range(pl.len())))
    cells.require_filled(roles.judge, "judge")
    identity = ["source", *(CELL + key for key in (roles.case, *roles.repeats, *roles.factors, *roles.pooled))]
    frame = frame.with_columns(
        nth=pl.int_range(pl.len()).over(*identity, CELL + roles.judge), trial=pl.int_range(pl.len())
    )
    return replace(cells, frame=frame.with_columns(pl.col("trial").min().over(*identity, "nth")))


def _errors(cells: Cells, roles: Roles) -> pl.Series:
    if roles.error is None:
        return pl.repeat(None, cells.frame.height, dtype=pl.String, eager=True).alias("error")
    said = {text: text for text in cells.distinct(roles.error) if text.casefold() not in values.NO_ERROR}
    return cells.mapped(roles.error, said, pl.String()).alias("error")


def _scores(cells: Cells, roles: Roles, labelled: Collection[str]) -> pl.DataFrame:
    """A comparison may count the labels of the `labelled` judges, so their words stay as they are."""
    cells = replace(cells, frame=cells.frame.with_columns(_errors(cells, roles)))

    def scores_of(own: Cells, key: str, judge: str) -> pl.DataFrame:
        if headers.key(judge) not in labelled:
            own = _with_verdicts_only(own, key)
        return _judge_scores(own, key, judge, is_headline=key not in roles.outside_composite)

    if roles.judge is None:
        return pl.concat(scores_of(cells, key, name) for key, name in roles.scores.items())
    (key,) = roles.scores
    by_judge = cells.frame.partition_by(CELL + roles.judge, as_dict=True)
    return pl.concat(scores_of(replace(cells, frame=rows), key, str(judge)) for (judge,), rows in by_judge.items())


def _with_verdicts_only(cells: Cells, key: str) -> Cells:
    """A TIMEOUT among PASS and FAIL becomes the error of a missing score."""
    errors = values.without_verdict(cells.distinct(key))
    if not errors:
        return cells
    verdicts = cells.column(key).replace(dict.fromkeys(errors))
    error = pl.col("error").fill_null(cells.mapped(key, errors, pl.String()))
    return replace(cells, frame=cells.frame.with_columns(verdicts, error))


def _judge_scores(cells: Cells, key: str, judge: str, *, is_headline: bool) -> pl.DataFrame:
    pass_fail = key in headers.PASS_FAIL or headers.key(judge) in headers.PASS_FAIL
    with _locating(cells, key):
        read = values.scores(cells.distinct(key), decimal_comma=cells.decimal_comma, pass_fail=pass_fail)

    def of_type(name: str, kind: type) -> pl.Series:
        matching: Mapping[str, object] = {text: value for text, value in read.items() if type(value) is kind}
        return cells.mapped(key, matching, SCORE_COLUMNS[name]).alias(name)

    scores = cells.frame.select(
        "trial",
        pl.lit(judge).alias("judge"),
        of_type("number", float),
        of_type("passed", bool),
        of_type("label", str),
        "error",
    )
    # A row's error explains the scores that it lacks.
    is_empty = pl.all_horizontal(pl.col("number", "passed", "label").is_null())
    return scores.with_columns(pl.when(is_empty).then("error").alias("error"), is_headline=pl.lit(is_headline))


def _trials(cells: Cells, roles: Roles, scores: pl.DataFrame) -> pl.DataFrame:
    cost = pl.lit(None, pl.Float64)
    if roles.cost:
        with _locating(cells, roles.cost):
            read = values.costs(cells.distinct(roles.cost), decimal_comma=cells.decimal_comma)
        cost = pl.lit(cells.mapped(roles.cost, read, pl.Float64()))
    trials = cells.frame.select(
        "trial",
        "source",
        pl.col(CELL + roles.case).alias("case_id"),
        _run(roles).alias("run"),
        cost.alias("cost_usd"),
        _errors(cells, roles),
        *(_detail(cells, detail, column) for column, detail in roles.details.items()),
        *(pl.col(CELL + key).alias(LEVEL + name) for key, name in roles.factors.items()),
        *(cells.levels(key).alias(TAG + name) for key, name in roles.tags.items()),
    )
    if roles.judge:
        trials = _one_row_per_trial(trials, cells)
    explained = pl.col("trial").is_in(scores.filter(pl.col("error").is_not_null())["trial"].implode())
    return trials.with_columns(pl.when(~explained).then("error").alias("error"))


def _run(roles: Roles) -> pl.Expr:
    if not roles.repeats:
        return pl.lit(None, pl.String)
    return pl.concat_str((CELL + key for key in roles.repeats), separator=" ", ignore_nulls=True).replace("", None)


def _detail(cells: Cells, detail: Detail, column: str) -> pl.Series:
    """No result rests on it, so a cell that cannot be read is unknown, and no reason to refuse the table."""
    text = cells.column(detail.key)
    is_comma_decimal = cells.decimal_comma or _shows_a_decimal_comma(text)
    text = text.str.replace_all(",", "." if is_comma_decimal else "", literal=True)
    numbers = text.cast(pl.Float64, strict=False) * detail.multiplier
    most = MOST_SECONDS if column == "seconds" else MOST_TOKENS
    usable = pl.select(pl.when(numbers.is_between(0, most, closed="left")).then(numbers)).to_series()
    return usable.cast(DETAIL_COLUMNS[column]).alias(column)


def _shows_a_decimal_comma(cells: pl.Series) -> bool:
    """The comma of 1,5 or 0,250 cannot group thousands, though that of 1,200 may."""
    with_comma = cells.filter(cells.str.contains(",", literal=True))
    is_number = with_comma.str.contains(f"^{values.NUMBER.pattern}$")
    is_grouped = with_comma.str.contains(f"^{values.GROUPED.pattern}$")
    return (is_number & ~is_grouped).any()


def _one_row_per_trial(rows: pl.DataFrame, cells: Cells) -> pl.DataFrame:
    trials = rows.group_by("trial", maintain_order=True)
    if (trials.agg(pl.col("cost_usd").drop_nulls().n_unique())["cost_usd"] > 1).any():
        raise SweepmartError(
            f"{cells.place}: the rows of one trial give different costs. "
            "Give the trial's cost on each of its rows, or on one only."
        )
    return trials.agg(pl.all().drop_nulls().first())


@contextmanager
def _locating(cells: Cells, key: str) -> Iterator[None]:
    try:
        yield
    except values.UnreadableError as error:
        place = cells.first_place(cells.column(key) == error.text)
        raise SweepmartError(f"{place}: {cells.names[key]} {excerpt(error.text, 40)!r} {error.problem}.") from error


FORMAT = Format("table", is_table, read)
