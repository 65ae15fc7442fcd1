"""Both sides' rows of the views. Users' text reaches the SQL as rows of small input tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from sweepmart.analysis.compare.matching import ConditionMatch
from sweepmart.analysis.compare.measures import COMPOSITE, ERRORED, Selection
from sweepmart.analysis.warehouse.engine import Session

BASELINE = 0
CANDIDATE = 1
TRIAL = "condition_id, case_id, replication"
SELECTION_COLUMNS = {
    "measure": pl.Int32,
    "built_in": pl.String,
    "judge": pl.String,
    "label": pl.String,
    "synonym": pl.String,
    "is_event": pl.Boolean,
}


@dataclass(frozen=True)
class PairedRows:
    """In its frames, `side` is BASELINE or CANDIDATE, `pair` counts the matches and `measure` the selections."""

    session: Session
    sweep_ids: tuple[str, str]
    matches: Sequence[ConditionMatch]
    selections: Sequence[Selection]

    @property
    def built_in(self) -> dict[str, int]:
        """The numbers of the selections that need no judge, by name."""
        return {s.measure.name: number for number, s in enumerate(self.selections) if s.judge is None}

    @property
    def has_judges(self) -> bool:
        return any(selection.judge for selection in self.selections)

    def trial_counts(self) -> pl.DataFrame:
        """One row per side and cell."""
        readings = self._both_sides(lambda sweep_id: f"select * from marts.cell_readings where sweep_id = '{sweep_id}'")
        query = f"""
            select side, pair, case_id, n_sound, n_errored, n_lost,
                n_sound + n_errored + n_partial + n_blank + n_lost as expected
            from {readings}"""
        return self.session.frame(query, pairs=self._pairs)

    def trials(self, *, sound_only: bool) -> pl.DataFrame:
        """One row per side, measure and trial."""
        return self._over_trials("select * from trial_values", sound_only)

    def cells(self, *, sound_only: bool) -> pl.DataFrame:
        """One row per side, measure and cell."""
        query = """
            select side, measure, pair, case_id, avg(value) as mean, count(value) as n, var_samp(value) as variance,
                bool_and(value = 0 or value = 1) as is_pass_fail
            from trial_values group by side, measure, pair, case_id"""
        return self._over_trials(query, sound_only)

    def reduced_composites(self, *, sound_only: bool) -> pl.DataFrame:
        """One row per side and cell, with the score that the models give it."""
        column, view = ("mean_left_out", "marts.cell_readings") if sound_only else ("mean", "intermediate.int_cells")
        columns = f"condition_id, case_id, {column} as reduced"
        scores = self._both_sides(lambda sweep_id: f"select {columns} from {view} where sweep_id = '{sweep_id}'")
        return self.session.frame(f"select side, pair, case_id, reduced from {scores}", pairs=self._pairs)

    def commonest_error(self, side: int) -> str | None:
        of_sweep = f"where sweep_id = '{self.sweep_ids[side]}' and error is not null"
        query = f"""
            select error from (
                select condition_id, error from staging.stg_trials {of_sweep}
                union all
                select condition_id, error from marts.normalised_scores {of_sweep}
                    and (in_composite or judge in (select judge from selected))
            ) as errors inner join pairs using (condition_id)
            where side = {side} group by error order by count(*) desc, error limit 1"""
        found = self.session.frame(query, pairs=self._pairs, selected=self._selected)
        return str(found.item()) if found.height else None

    @cached_property
    def _pairs(self) -> pl.DataFrame:
        rows = []
        for pair, match in enumerate(self.matches):
            rows.append((BASELINE, match.baseline_id, pair))
            rows.append((CANDIDATE, match.candidate_id, pair))
        return pl.DataFrame(rows, ["side", "condition_id", "pair"], orient="row")

    @cached_property
    def _selected(self) -> pl.DataFrame:
        rows = []
        for number, selection in enumerate(self.selections):
            built_in = None if selection.judge else selection.measure.name
            synonym = selection.label if selection.passed is None else str(selection.passed).lower()
            rows.append((number, built_in, selection.judge, selection.label, synonym, selection.measure.is_event))
        return pl.DataFrame(rows, SELECTION_COLUMNS, orient="row")

    def _both_sides(self, query_for: Callable[[str], str]) -> str:
        """What to select from: each sweep's query under the matched conditions, with `side` and `pair` added."""
        both = " union all ".join(
            f"select {side} as side, * from ({query_for(sweep_id)}) as one_side"
            for side, sweep_id in enumerate(self.sweep_ids)
        )
        return f"({both}) as both_sides inner join pairs using (side, condition_id)"

    def _over_trials(self, query: str, sound_only: bool) -> pl.DataFrame:
        """`query` reads trial_values."""
        values = self._both_sides(lambda sweep_id: self._values(sweep_id, sound_only))
        trial_values = f"select side, measure, pair, case_id, replication, value from {values} where value is not null"
        return self.session.frame(
            f"with trial_values as ({trial_values}) {query}", pairs=self._pairs, selected=self._selected
        )

    def _values(self, sweep_id: str, sound_only: bool) -> str:
        of_sweep = f"where sweep_id = '{sweep_id}'"
        parts = []
        if sound_only:
            parts.append(
                f"""select measure, {TRIAL}, composite as value
                from intermediate.int_trial_flaws inner join selected on built_in = '{COMPOSITE}'
                {of_sweep} and flaw is null"""
            )
        else:
            parts.append(
                f"""select s.measure, {TRIAL}, value
                from intermediate.int_trial_measures as t
                inner join selected as s on t.measure = s.built_in {of_sweep}"""
            )
        if not self.has_judges:
            return parts[0]
        judged = f"intermediate.int_judge_measures inner join selected using (judge) {of_sweep}"
        parts.append(
            f"""select measure, {TRIAL}, case
                when label is not null and errored = 0 then cast(answer in (label, synonym) as double)
                when is_event then as_event
                else as_score
            end as value from {judged} {"and is_sound" if sound_only else ""}"""
        )
        parts.append(f"select {self.built_in[ERRORED]} as measure, {TRIAL}, errored as value from {judged}")
        # A trial errored if the composite or any judge that is compared did.
        every_part = " union all ".join(parts)
        return f"select measure, {TRIAL}, max(value) as value from ({every_part}) as parts group by measure, {TRIAL}"
