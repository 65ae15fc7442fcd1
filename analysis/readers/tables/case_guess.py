"""The column that looks most like the case, by how it repeats and what it is called."""

from collections.abc import Sequence
from dataclasses import dataclass

from sweepmart.analysis.readers.tables import headers, hints
from sweepmart.analysis.readers.tables.shape import Kind, Shape

# Without a name to go by, it takes this many values, and three times any factor's, to be plainly the cases.
MANY_CASES = 12


@dataclass(frozen=True)
class CaseGuess:
    key: str
    repeats: bool  # under several conditions or replications
    is_sure: bool
    rivals: Sequence[str] = ()


def guess_case(shape: Shape, free: Sequence[str]) -> CaseGuess | None:
    candidates = [key for key in free if could_be_case(shape, key)]
    imbalances = {key: imbalance for key in candidates if (imbalance := _least_imbalance(shape, key)) is not None}
    repeating = [key for key in imbalances if not _is_grouping(shape, key, imbalances)]
    named = [key for key in candidates if hints.names_a_case(shape.names[key])]
    if repeating:
        best = max(repeating, key=lambda key: _likelihood(shape, key))
        finer = [key for key in named if shape.n(key) > shape.n(best) and not _is_row_number(shape, key)]
        if best in named or not finer or shape.n(best) >= MANY_CASES:
            return _repeating_guess(shape, best, imbalances, finer)
        # Tags may cross one another, as category and difficulty do.
        return CaseGuess(key=finer[0], repeats=False, is_sure=False, rivals=[best])
    if not candidates:
        return None
    best = max(candidates, key=lambda key: _likelihood(shape, key))
    if best not in named:
        best = _first_as_likely(shape, best, candidates)
    is_finest = 10 * shape.n(best) >= 9 * max(map(shape.n, candidates))
    return CaseGuess(key=best, repeats=False, is_sure=best in named and is_finest)


def _first_as_likely(shape: Shape, best: str, candidates: Sequence[str]) -> str:
    """A question asked twice has fewer values than its answers have, but it stands before them."""
    weight, *by_name = _likelihood(shape, best)
    for key in candidates:
        own_weight, *own_by_name = _likelihood(shape, key)
        if own_weight >= 0.9 * weight and own_by_name == by_name:
            return key
    return best


def could_be_case(shape: Shape, key: str) -> bool:
    name = shape.names[key]
    if key in shape.cells.made or key in headers.FACTOR or key in headers.REPLICATION:
        return False
    if shape.n(key) < min(2, shape.n_rows) or not shape.is_filled(key, 0.95):
        return False
    contents = shape.contents(key)
    if contents.kind is not Kind.TEXT:
        is_outcome = hints.names_a_score(name) or hints.has(name, hints.MEASUREMENT)
        if is_outcome or not contents.is_whole or not (hints.names_a_case(name) or _is_numbering(shape, key)):
            return False
    if hints.names_a_case(name):
        return True
    if hints.names_a_replication(name) and not hints.has(name, {"sample"}):  # a sample may be either
        return False
    is_other = hints.has(name, hints.SETTING | hints.OUTPUT) or hints.names_a_judge(name)
    return not is_other and not hints.are_models(contents.texts)


def _is_numbering(shape: Shape, key: str) -> bool:
    """Whole numbers that come about equally often, as ids do and marks do not."""
    return _is_even(shape, key) and shape.n(key) > 2


def _is_even(shape: Shape, key: str) -> bool:
    counts = shape.codes(key).value_counts(name="n")["n"]
    is_nearly_full = 4 * counts >= 3 * counts.sort()[-1]  # a few trials may be lost
    if len(counts) >= MANY_CASES and 10 * is_nearly_full.sum() >= 9 * len(counts):
        return True
    return 10 * (counts == counts.mode().max()).sum() >= 6 * len(counts)


def _is_row_number(shape: Shape, key: str) -> bool:
    return shape.n(key) == shape.n_rows and hints.has(shape.names[key], hints.IDENTIFIER)


def columns_crossing(shape: Shape, case: str) -> list[str]:
    others = [key for key, name in shape.names.items() if key != case and not hints.names_a_score(name)]
    return [key for key in others if shape.crosses(key, case)]


def _least_imbalance(shape: Shape, case: str) -> float | None:
    return min((shape.imbalance(case, key) for key in columns_crossing(shape, case)), default=None)


def _is_grouping(shape: Shape, key: str, imbalances: dict[str, float]) -> bool:
    """A category repeats under every condition too, but only because its cases do."""
    finer = [other for other in imbalances if shape.n(other) > shape.n(key) and not shape.splits(key, [other])]
    return any(imbalances[other] <= imbalances[key] + 0.1 or shape.n(other) > 2 * shape.n(key) for other in finer)


def _likelihood(shape: Shape, key: str) -> tuple[float, bool, bool]:
    name = shape.names[key]
    weight = 1.0
    if hints.names_a_case(name):
        weight = 4
    elif not _is_even(shape, key):
        weight = 0.5
    elif shape.contents(key).is_prose:
        weight = 2
    return weight * shape.n(key), hints.has(name, hints.INPUT), not hints.has(name, hints.REFERENCE)


def _repeating_guess(shape: Shape, best: str, imbalances: dict[str, float], finer: Sequence[str]) -> CaseGuess:
    is_named = hints.names_a_case(shape.names[best])
    is_telling = is_named or shape.contents(best).is_prose
    crossing = columns_crossing(shape, best)
    rivals = [] if is_named else list(finer)
    for key, imbalance in imbalances.items():
        if key in crossing:
            if is_telling and not hints.names_a_case(shape.names[key]):
                is_rival = shape.n(key) >= shape.n(best)
            else:
                is_rival = 3 * shape.n(key) > shape.n(best)
        else:
            describes_cases = not shape.splits(key, [best]) and imbalances[best] <= imbalance + 0.02
            is_rival = not describes_cases and 2 * shape.n(key) >= shape.n(best)
        is_the_answer = is_named and hints.has(shape.names[key], hints.REFERENCE)
        if is_rival and not is_the_answer:
            rivals.append(key)
    settings = [key for key in crossing if not _is_about_runs(shape, key)]
    outnumbers_settings = all(shape.n(best) > shape.n(key) for key in settings)
    is_plain = is_telling and (outnumbers_settings or shape.contents(best).is_prose)
    is_sure = not rivals and (is_plain or (shape.n(best) >= MANY_CASES and outnumbers_settings))
    return CaseGuess(key=best, repeats=True, is_sure=is_sure, rivals=rivals)


def _is_about_runs(shape: Shape, key: str) -> bool:
    return hints.names_a_replication(shape.names[key]) or shape.contents(key).kind is Kind.MOMENT
