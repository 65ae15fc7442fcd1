"""Finding the case: the column, an id or the question itself, that repeats under every condition."""

from collections.abc import Sequence

from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.wording import listing
from sweepmart.analysis.options.load import LoadOptions
from sweepmart.analysis.options.questions import OpenQuestionError
from sweepmart.analysis.readers.tables import headers, hints
from sweepmart.analysis.readers.tables.case_guess import (
    MANY_CASES,
    CaseGuess,
    columns_crossing,
    could_be_case,
    guess_case,
)
from sweepmart.analysis.readers.tables.roles import column_for, flagged_columns
from sweepmart.analysis.readers.tables.shape import Kind, Shape


def find_case(shape: Shape, options: LoadOptions) -> str:
    if options.case:
        return column_for(options.case, shape.names, shape.cells.place, "--case")
    flagged = flagged_columns(options)
    free = [key for key in shape.names if key not in flagged]
    named = headers.first(headers.CASE, free)
    if named is None:
        return _case_by_shape(shape, free)
    if shape.n(named) == shape.n_rows:
        return _case_beside_unique_ids(shape, named, free)
    if not options.case_within:
        _ask_if_it_counts_within_another(shape, named, free)
        _ask_if_the_questions_disagree(shape, named, free)
        _ask_if_it_groups_cases(shape, named, free, options)
    return named


def _varying_factors(shape: Shape) -> list[str]:
    return [key for key in headers.FACTOR if key in shape.names and shape.n(key) > 1]


def _case_by_shape(shape: Shape, free: Sequence[str]) -> str:
    guess = guess_case(shape, free)
    if guess is None or _lists_conditions(shape, guess):
        raise SweepmartError(
            f"{shape.cells.place}: no case column. Name it with --case. A table needs a row for each case, "
            f"not only each condition's average. Columns: {shape.cells.listed}."
        )
    is_unpaired = bool(_varying_factors(shape)) and shape.n(guess.key) == shape.n_rows
    if is_unpaired or not guess.is_sure:
        raise _which_case(shape, guess.key, guess.rivals)
    return guess.key


def _lists_conditions(shape: Shape, guess: CaseGuess) -> bool:
    """A table of averages has a row for each model, and nothing that repeats."""
    if guess.repeats or hints.names_a_case(shape.names[guess.key]):
        return False
    return bool(_varying_factors(shape))


def _case_beside_unique_ids(shape: Shape, named: str, free: Sequence[str]) -> str:
    """An id that never repeats may number the rows. It may also be the case, of one condition or of unpaired ones."""
    guess = guess_case(shape, [key for key in free if key != named])
    has_conditions = bool(_varying_factors(shape))
    if guess and guess.repeats:
        is_named = hints.names_a_case(shape.names[guess.key])
        if guess.is_sure and is_named and named == "id":
            return guess.key
        if guess.is_sure or (has_conditions and (is_named or named == "id")):
            raise _which_case(shape, guess.key, [named, *guess.rivals])
    if named == "id" and has_conditions:
        raise SweepmartError(
            f"{shape.cells.place}: 'id' never repeats, so it may number rows. Name the cases with --case."
        )
    return named


def _ask_if_it_counts_within_another(shape: Shape, named: str, free: Sequence[str]) -> None:
    """A `sample_id` from 0 to 4 under each `problem_id` is no case."""
    if not shape.contents(named).is_whole:
        return
    for key in free:
        name = shape.names[key]
        is_case_too = hints.names_a_case(name) and not hints.has(name, hints.SETTING)
        if key == named or not is_case_too or shape.n(key) <= shape.n(named) or not shape.crosses(key, named):
            continue
        answers = [LoadOptions(case=shape.cells.typed(named), case_within=shape.cells.typed(key))]
        if hints.names_a_replication(shape.names[named]):
            answers.insert(0, LoadOptions(case=shape.cells.typed(key), replication=shape.cells.typed(named)))
        raise OpenQuestionError(
            f"{shape.names[named]} starts again under each {name}. Does it number repeats (--replication), "
            "or different cases (--case-within)?",
            answers,
            place=shape.cells.place,
        )


def _ask_if_the_questions_disagree(shape: Shape, named: str, free: Sequence[str]) -> None:
    """A `task_id` may name a few groups of questions, and an `id` a question's place in each run's own order."""
    for key in free:
        name = shape.names[key]
        if key == named or not hints.names_a_case(name) or hints.has(name, hints.SETTING):
            continue
        repeats = 3 * shape.n(key) <= 2 * shape.n_rows
        if not repeats or not shape.splits(key, [named]) or not shape.contents(key).is_prose:
            continue
        moves_between_ids = 2 * shape.n(named, key) > 3 * shape.n(key) and 5 * shape.n(key) >= 4 * shape.n(named)
        is_grouped_by_id = shape.n(named) < MANY_CASES and shape.n(key) >= 3 * shape.n(named)
        if moves_between_ids or (is_grouped_by_id and not _is_reworded_by_a_setting(shape, key, named)):
            raise _which_case(shape, key, [named])


def _ask_if_it_groups_cases(shape: Shape, named: str, free: Sequence[str], options: LoadOptions) -> None:
    """A `doc_id` may have many of `query_id` under it, whose rows are no replications of one another."""
    design = [key for key in shape.names if _is_plainly_design(shape, key, options) and shape.splits(key, [named])]
    for key in free:
        name = shape.names[key]
        if key in design or not could_be_case(shape, key) or not hints.names_a_case(name):
            continue
        is_an_input = hints.has(name, hints.INPUT) and not hints.has(name, hints.SETTING | hints.MEASUREMENT)
        is_finer = not shape.splits(named, [key]) and 2 * shape.n(named, key, *design) >= 3 * shape.n(named, *design)
        # Under several conditions, an id that never repeats numbers the rows.
        numbers_rows = bool(design) and shape.n(key) == shape.n_rows
        if is_an_input and is_finer and not numbers_rows and not _is_reworded_by_a_dealt_setting(shape, key, named):
            raise _which_case(shape, key, [named])


def _is_plainly_design(shape: Shape, key: str, options: LoadOptions) -> bool:
    name = shape.names[key]
    is_flagged = key in {headers.key(given) for given in (*options.factors, options.replication or "")}
    is_named = hints.names_a_replication(name) or hints.is_only(name, hints.SETTING, beside={"name", "id"})
    return is_flagged or key in shape.cells.made or (is_named and not shape.contents(key).is_prose)


def _is_reworded_by_a_dealt_setting(shape: Shape, question: str, case: str) -> bool:
    return any(not shape.splits(question, [case, key]) for key in columns_crossing(shape, case))


def _is_reworded_by_a_setting(shape: Shape, question: str, case: str) -> bool:
    labels = [key for key in shape.names if key != question and shape.contents(key).kind is Kind.TEXT]
    return any(shape.n(key) < shape.n(question) and not shape.splits(question, [case, key]) for key in labels)


def _which_case(shape: Shape, likeliest: str, rivals: Sequence[str]) -> OpenQuestionError:
    keys = list(dict.fromkeys([likeliest, *rivals]))
    return OpenQuestionError(
        f"Which column is the case (--case)? It may be {listing((shape.names[key] for key in keys), 4, ' or ')}.",
        [LoadOptions(case=shape.cells.typed(key)) for key in keys],
        place=shape.cells.place,
    )
