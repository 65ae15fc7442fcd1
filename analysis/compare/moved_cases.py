"""The cases that moved under each condition: the worst of what was flagged, or all of them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from sweepmart.analysis.compare.categories import TagValues
from sweepmart.analysis.compare.findings import Scope
from sweepmart.analysis.compare.flat import Flat
from sweepmart.analysis.compare.readings import Readings
from sweepmart.analysis.records.cases import CaseKind
from sweepmart.analysis.records.comparison import CaseChange, Direction
from sweepmart.analysis.stats.changes.design import CellAddress, Sides
from sweepmart.analysis.stats.grid import ROUNDING

MOST_WORST_CASES = 20
BREAK = 0.5


def worst_cases(readings: Readings, flat: Flat, tags: TagValues) -> list[CaseChange]:
    """Those of what was flagged as worse. If nothing was, any that broke outright."""
    fallen = _changes(readings, _fallen_cells(readings.scored, flat), tags)
    lost = [replace(case, flagged=True) for case in fallen if case.kind == CaseKind.LOST]
    if not lost:
        anywhere = _changes(readings, _measured_cells(readings.scored, flat), tags, least=BREAK - ROUNDING)
        lost = [case for case in anywhere if case.kind == CaseKind.LOST]
    return _in_order(lost)[:MOST_WORST_CASES]


def all_moved_cases(readings: Readings, flat: Flat, tags: TagValues) -> list[CaseChange]:
    return _in_order(list(_changes(readings, _measured_cells(readings.scored, flat), tags)))


def _measured_cells(sides: Sides, flat: Flat) -> list[CellAddress]:
    return [cell for cell in flat.addresses if sides.measures[cell.measure].has_margin]


def _fallen_cells(sides: Sides, flat: Flat) -> list[CellAddress]:
    """Those flagged as worse. A condition, or a whole measure, that fell with none flagged gives all of its own."""
    cells = zip(flat.addresses, flat.cells, strict=True)
    fallen = [address for address, cell in cells if cell.flagged and cell.direction == Direction.WORSE]
    pools = [scope for scope in flat.scored.worsenings if scope.part is None]
    for pool in sorted(pools, key=lambda scope: scope.condition is None):
        if not any(_is_within(address, pool) for address in fallen):
            fallen += [address for address in flat.addresses if _is_within(address, pool)]
    # Errors lower the scores too, so they are listed by themselves only if nothing else fell.
    return [address for address in fallen if sides.measures[address.measure].has_margin] or fallen


def _is_within(address: CellAddress, pool: Scope) -> bool:
    return address.measure == pool.measure and pool.condition in (None, address.condition)


def _changes(
    readings: Readings, addresses: Sequence[CellAddress], tags: TagValues, least: float = ROUNDING
) -> Iterator[CaseChange]:
    sides = readings.scored
    sound = readings.others[-1] if readings.others else sides
    tag, values = (sides.tag, sides.tag_values) if sides.tag else next(iter(tags.items()), (None, ()))
    for address in addresses:
        measure = sides.measures[address.measure]
        before = sides.before.mean[address.index]
        after = sides.after.mean[address.index]
        sound_changes = sound.after.mean[address.index] - sound.before.mean[address.index]
        for number in np.flatnonzero(np.abs(after - before) > least).tolist():
            case = int(address.cases[number])
            change = float(after[number] - before[number])
            yield CaseChange(
                position=0,
                measure=measure.name,
                condition=sides.condition_names[address.condition],
                case_id=sides.cases[case],
                category=f"{tag}={values[case]}" if tag else None,
                kind=CaseKind.LOST if measure.direction(change) == Direction.WORSE else CaseKind.GAINED,
                before=float(before[number]),
                after=float(after[number]),
                change=change,
                by_errors=not measure.has_margin or not sound_changes[number] * np.sign(change) > ROUNDING,
            )


def _in_order(cases: Sequence[CaseChange]) -> list[CaseChange]:
    """The lost, then the gained, each with the largest first."""

    def order(case: CaseChange) -> tuple[bool, bool, float, str]:
        return case.kind != CaseKind.LOST, case.by_errors, -round(abs(case.change), 9), case.case_id

    return [replace(case, position=position) for position, case in enumerate(sorted(cases, key=order))]
