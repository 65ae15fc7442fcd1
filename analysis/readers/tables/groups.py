"""Case ids that start again in each dataset, which would otherwise pass for one case under several settings."""

import math
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from sweepmart.analysis.core.wording import flag
from sweepmart.analysis.options.load import LoadOptions
from sweepmart.analysis.options.questions import OpenQuestionError
from sweepmart.analysis.readers.tables import headers, hints
from sweepmart.analysis.readers.tables.cells import Cells
from sweepmart.analysis.readers.tables.roles import column_for
from sweepmart.analysis.readers.tables.settings import Settings, is_named_setting
from sweepmart.analysis.readers.tables.shape import Kind, Shape
from sweepmart.analysis.readers.tables.table_file import CELL

COLLECTIONS = ("dataset", "benchmark", "suite", "subset", "split")
KINDS = ("subject", "category", "domain", "topic")
# Often a setting, so it is in doubt only where the cases are bare numbers.
TASK = "task"


def with_grouped_cases(cells: Cells, case: str, group: str) -> Cells:
    """Each case becomes GROUP/ID, as in other tools' files."""
    key = column_for(group, cells.names, cells.place, "--case-within")
    cells.require_filled(key, "group")
    joined = pl.concat_str(pl.col(CELL + key), pl.col(CELL + case), separator="/")
    return replace(cells, frame=cells.frame.with_columns(joined.alias(CELL + case)))


def ask_if_ids_restart(shape: Shape, case: str, free: Sequence[str], settings: Settings, others: Sequence[str]) -> None:
    """`others` are the factors and the judge that flags or names have settled."""
    if shape.contents(case).is_prose:
        return
    dividing = [*settings.chosen, *settings.uneven]
    for key in free:
        if key in COLLECTIONS and _has_shared_ids(shape, case, key):
            raise _question(shape, case, key)
    for key in dividing:
        is_setting = is_named_setting(shape, key)
        if (key in shape.cells.made or not is_setting) and _are_questions_reworded(shape, case, key):
            raise _question(shape, case, key)
        if is_setting or _has_one_question_each(shape, case):
            continue
        is_numbered = shape.contents(case).is_whole
        if hints.has(shape.names[key], KINDS) or (key == TASK and is_numbered):
            raise _question(shape, case, key)
        if key == TASK or shape.contents(key).kind is not Kind.TEXT:
            continue
        rest = [other for other in (*others, *settings.chosen) if other != key]
        if (is_numbered and _counts_to_different_ends(shape, case, key)) or _are_unrelated(shape, case, key, rest):
            raise _question(shape, case, key)


def _question(shape: Shape, case: str, key: str) -> OpenQuestionError:
    name = shape.cells.typed(key)
    shuffled = [other for other in _question_columns(shape, case) if shape.crosses(key, other)]
    by_question = [LoadOptions(case=shape.cells.typed(other)) for other in shuffled if shape.splits(other, [case])]
    return OpenQuestionError(
        f"One case id appears under several values of {name}. If those are different cases, add "
        f"{flag('--case-within', name)}; if it is a setting, name it and every other factor with --factor.",
        [*by_question, LoadOptions(case_within=name)],
        place=shape.cells.place,
    )


def _has_shared_ids(shape: Shape, case: str, key: str) -> bool:
    pairs = shape.cells.frame.select(CELL + case, CELL + key).drop_nulls()
    return pairs.n_unique() > shape.n(case)


def _question_columns(shape: Shape, case: str) -> list[str]:
    """Without the prompt, whose wording may be what is varied."""
    named = [
        key
        for key, name in shape.names.items()
        if key != case
        and hints.names_a_case(name)
        and hints.has(name, hints.INPUT)
        and not hints.has(name, hints.SETTING)
    ]
    return [key for key in named if shape.contents(key).kind is Kind.TEXT and 2 * shape.n(key) > shape.n(case)]


def _has_one_question_each(shape: Shape, case: str) -> bool:
    return any(not shape.splits(key, [case]) for key in _question_columns(shape, case))


def _are_questions_reworded(shape: Shape, case: str, key: str) -> bool:
    """Whether most ids stand for another question under each of its values."""
    if _has_one_question_each(shape, case):
        return False
    changing = [other for other in _question_columns(shape, case) if 2 * shape.n(case, other) > 3 * shape.n(case)]
    return any(other != key and not shape.splits(other, [case, key]) for other in changing)


def _counts_to_different_ends(shape: Shape, case: str, key: str) -> bool:
    """Such as 1 to 30 under one value, and 1 to 12 under another."""
    ids = pl.col(CELL + case).cast(pl.Float64, strict=False)
    spans = shape.cells.frame.group_by(CELL + key).agg(n=ids.n_unique(), low=ids.min(), high=ids.max())
    is_unbroken = (spans["high"] - spans["low"] + 1 == spans["n"]).all()
    sizes = spans["n"].sort()
    # Where two files reach the same end, a shorter one is a run that stopped early.
    shorter = sizes[-2] if key in shape.cells.made else sizes[0]
    return is_unbroken and spans["low"].n_unique() == 1 and shorter < 0.9 * sizes[-1]


def _are_unrelated(shape: Shape, case: str, key: str, factors: Sequence[str]) -> bool:
    """Whether a hard case stays hard under the other factors, yet not under this column, as if it were another."""
    score = headers.first([*headers.SCORE, *headers.PASS_FAIL], shape.names)
    if score is None or shape.n(*factors) < 2:
        return False
    columns = {"case": shape.codes(case), "group": shape.codes(key), "condition": shape.codes(*factors)}
    rows = pl.DataFrame({**columns, "score": shape.cells.column(score).cast(pl.Float64, strict=False)}).drop_nulls()
    means = rows.group_by(*columns).agg(pl.col("score").mean())
    means = means.with_columns(pl.col("score") - pl.col("score").mean().over("group", "condition"))

    def products(*by: str) -> tuple[float, float]:
        """Over ordered pairs of means that agree in these columns: the sum of their products, and their number."""
        groups = means.group_by(by).agg(pl.col("score").sum(), n=pl.len().cast(pl.Float64))
        return float((groups["score"] ** 2).sum()), float((groups["n"] ** 2).sum())

    squares, n_means = products(*columns)
    in_group, n_in_group = products("case", "group")
    in_case, n_in_case = products("case")
    if not squares or n_in_group == n_means or n_in_case == n_in_group:
        return False
    variance = squares / n_means
    within = (in_group - squares) / (n_in_group - n_means) / variance
    across = (in_case - in_group) / (n_in_case - n_in_group) / variance
    chance = 1 / math.sqrt(shape.n(case, key))
    return within > max(0.3, 4 * chance) and across < within / 3
