"""Whether a decision can be made at all, and the decision as it is stored."""

from collections.abc import Sequence
from dataclasses import replace

from sweepmart.analysis.analyze.caveats import uneven_judges
from sweepmart.analysis.analyze.fitted import Fitted
from sweepmart.analysis.analyze.flaws import Flaws, flaws_of, in_words
from sweepmart.analysis.analyze.recommendation import description, recommendation
from sweepmart.analysis.analyze.situation import Situation, needs_a_rerun, situation_of
from sweepmart.analysis.options.analysis import AnalysisOptions
from sweepmart.analysis.records.analysis import Condition, Decision, Status
from sweepmart.analysis.warehouse.marts import SweepMarts


def decision_for(
    marts: SweepMarts,
    fitted: Fitted | None,
    conditions: Sequence[Condition],
    options: AnalysisOptions,
    why_untested: str,
) -> Decision:
    flaws = flaws_of(marts)
    compared = [condition for condition in conditions if not condition.is_partial]
    if len(compared) == 1 and len(conditions) == len(marts.levels):
        return _without_a_pick(description(compared[0], is_alone=not marts.partial), flaws)
    if len(compared) < 2:
        return _undecided("Fewer than two conditions have a score.", flaws)
    if fitted is None:
        return _undecided(why_untested, flaws)
    if uneven_judges(marts):
        return _undecided("The conditions were not scored alike, so their means cannot be ranked.", flaws)
    return decision_of(situation_of(fitted, compared, flaws, options))


def decision_of(situation: Situation) -> Decision:
    choice = situation.choice
    ids = [condition.condition_id for condition in situation.conditions]
    decision = Decision(
        status=choice.status,
        pick=ids[choice.pick],
        tied=[ids[column] for column in choice.tied],
        ruled_out=[ids[column] for column in choice.ruled_out],
        reason=" ".join(recommendation(situation)),
        detectable=situation.detectable,
        cases_needed=situation.cases_needed,
    )
    if choice.status == Status.NOT_ENOUGH_DATA and needs_a_rerun(choice, situation.flaws):
        return replace(decision, pick=None, tied=[])
    return decision


def _undecided(reason: str, flaws: Sequence[Flaws]) -> Decision:
    return _without_a_pick(["No recommendation.", reason], flaws)


def _without_a_pick(sentences: Sequence[str], flaws: Sequence[Flaws]) -> Decision:
    if flaws:
        sentences = [*sentences, f"Scores are missing: {in_words(flaws)}"]
    return Decision(status=Status.NOT_ENOUGH_DATA, pick=None, tied=[], ruled_out=[], reason=" ".join(sentences))
