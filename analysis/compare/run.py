"""One comparison, from two stored sweeps to its record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sweepmart.analysis.compare import categories, matching, pairing, policy
from sweepmart.analysis.compare.categories import TagValues
from sweepmart.analysis.compare.causes import with_causes
from sweepmart.analysis.compare.coverage import gaps_within_conditions
from sweepmart.analysis.compare.dependence import CaseTags, case_tags_of, unsteadiness_of
from sweepmart.analysis.compare.flat import flat_table, movers
from sweepmart.analysis.compare.gate import Gate
from sweepmart.analysis.compare.layers import layered_report
from sweepmart.analysis.compare.margins import clusters_compared
from sweepmart.analysis.compare.matching import ConditionMatch
from sweepmart.analysis.compare.measures import (
    Selection,
    named_judges,
    select_measures,
    with_guards,
)
from sweepmart.analysis.compare.moved_cases import all_moved_cases, worst_cases
from sweepmart.analysis.compare.readings import Attendance, Readings, read_both_ways
from sweepmart.analysis.compare.references import Reference
from sweepmart.analysis.compare.renames import likely_renames, renamed
from sweepmart.analysis.compare.same_scoring import require_same_scoring
from sweepmart.analysis.compare.secrets import redacted_cases, redacted_conditions
from sweepmart.analysis.compare.setups import setup_differences
from sweepmart.analysis.compare.track_record import with_track_records
from sweepmart.analysis.compare.usage import budget_reasons, usage_changes, with_budgets
from sweepmart.analysis.core.conditions import Levels
from sweepmart.analysis.core.errors import NeedsFlagsError, SweepmartError
from sweepmart.analysis.core.ids import new_id
from sweepmart.analysis.core.secrets import redact, redact_values
from sweepmart.analysis.options.analysis import NO_TAG
from sweepmart.analysis.options.compare import CompareOptions, Unit
from sweepmart.analysis.options.reducer import MEAN, Reducer
from sweepmart.analysis.records.comparison import (
    Comparison,
    ComparisonSummary,
    Effect,
    Gap,
    Reason,
    ReasonKind,
    Scheme,
    UsageChange,
)
from sweepmart.analysis.scoring.rules import Role, ScoringRules
from sweepmart.analysis.stats.changes.design import choose_scheme
from sweepmart.analysis.warehouse import catalog
from sweepmart.analysis.warehouse.engine import Engine, Session
from sweepmart.analysis.warehouse.stored_scoring import stored_rules
from sweepmart.analysis.warehouse.tables import now


@dataclass(frozen=True)
class LinedUp:
    """Both sweeps as arrays, and what only one of them has."""

    readings: Readings
    scheme: Scheme
    gaps: Sequence[Gap]
    likely_renames: Sequence[str] = ()
    remarks: Sequence[str] = ()
    tags: CaseTags = field(default_factory=CaseTags)
    categories: TagValues = field(default_factory=dict)  # the tags to search
    usage: Sequence[UsageChange] = ()
    matches: Sequence[ConditionMatch] = ()
    policy: Sequence[Reason] = ()


@dataclass(frozen=True)
class Request:
    named: tuple[Reference, Reference]
    options: CompareOptions
    remarks: Sequence[str] = ()  # told after the gate's own reasons
    earlier_ids: Sequence[str] = ()  # the sweeps of the baseline's last loads, its own among them
    all_cases: bool = False  # keeps every case that moved, not just the worst


def compare(engine: Engine, ids: tuple[str, str], request: Request) -> Comparison:
    baseline, candidate = request.named
    names = (redact(baseline.text), redact(candidate.text))
    lined_up = _lined_up(engine, ids, request.named, request.options)
    lined_up = replace(lined_up, remarks=[*request.remarks, *lined_up.remarks])
    comparison = comparison_of(lined_up, ids, names, request.options, all_cases=request.all_cases)
    matches = dict(zip(lined_up.readings.scored.condition_names, lined_up.matches, strict=True))
    with engine.reading() as session:
        cases = with_causes(session, ids, matches, comparison.cases)
        return replace(comparison, cases=with_track_records(session, ids[0], request.earlier_ids, matches, cases))


def _lined_up(
    engine: Engine, ids: tuple[str, str], named: tuple[Reference, Reference], options: CompareOptions
) -> LinedUp:
    baseline, candidate = named
    with engine.reading() as session:
        before, after = redacted_conditions([catalog.condition_levels(session, sweep_id) for sweep_id in ids])
        before = matching.narrowed(before, redact_values(baseline.narrowing), redact(baseline.text))
        after = matching.narrowed(after, redact_values(candidate.narrowing), redact(candidate.text))
        before = renamed(before, after, options.renames)
        ignored = {*options.ignore_factors, *baseline.narrowing, *candidate.narrowing}
        matches, gaps = matching.match_conditions(before, after, ignored)
        rules = [stored_rules(session, i) for i in ids]
        selections = with_guards(_measures(session, ids, rules, options))
        reducer = rules[0].reducer if any(selection.is_composite for selection in selections) else MEAN
        paired = pairing.Pairing(
            session=session, sweep_ids=ids, matches=matches, selections=selections, is_reduced=reducer != MEAN
        )
        factors = matching.factors_of(before, after)
        tags = case_tags_of(session, ids, options)
        as_stored = tags.applied_to(paired.cell_means())
        shared_tags = _shared_tags(session, ids, as_stored.cases, options.by, factors)
        sides = redacted_cases(categories.with_named_tag(as_stored, shared_tags, options.by))
        ran_before = paired.attendance(pairing.BASELINE)
        ran_after = paired.attendance(pairing.CANDIDATE)
        unsteadiness = unsteadiness_of(session, ids, matches, (ran_before, ran_after), sides.condition_names)
        sides = replace(sides, luck=unsteadiness.luck)
        remarks = [*unsteadiness.odd_runs, *setup_differences(session, ids, matches, factors)]
        scheme = choose_scheme(sides, _unit(options, reducer), options.paired, options.q)
        usage = usage_changes(session, ids, matches, as_stored, scheme)
        by_policy = _policy(session, ids, after, as_stored.cases, tags, options)
        sound = paired.sound_means(sides)
        if scheme.unit == Unit.REPLICATION:
            sides, sound = paired.with_trials(sides, sound)
    _require_even_replications(reducer, ran_before, ran_after)
    gaps += gaps_within_conditions(sides.cases, ran_before, ran_after)
    return LinedUp(
        readings=read_both_ways(sides, sound, ran_before, ran_after, scheme),
        scheme=scheme,
        gaps=gaps,
        likely_renames=likely_renames(before, after, ignored),
        remarks=remarks,
        tags=tags,
        categories=_tags_to_search(shared_tags, tags, options.by),
        usage=usage,
        matches=matches,
        policy=by_policy,
    )


def _unit(options: CompareOptions, reducer: Reducer) -> Unit | None:
    if reducer == MEAN:
        return None if options.unit is None else Unit(options.unit)
    if options.unit == Unit.REPLICATION:
        raise SweepmartError(
            f"Under {reducer} a replication has no score of its own. Drop --unit, or add --reduce mean."
        )
    return Unit.CASE


def _require_even_replications(reducer: Reducer, before: Attendance, after: Attendance) -> None:
    pairs = [(int(old), int(new)) for old, new in zip(before.fullest.flat, after.fullest.flat, strict=True)]
    if any(map(reducer.fair_alternative, pairs)):
        fair = str(reducer.fair_alternative([n for pair in pairs for n in pair]))
        raise NeedsFlagsError(
            f"The sides have different numbers of replications, so {reducer} would favour one. Add --reduce {fair}.",
            ["--reduce", fair],
        )


def comparison_of(
    lined_up: LinedUp, ids: tuple[str, str], names: tuple[str, str], options: CompareOptions, *, all_cases: bool = False
) -> Comparison:
    """`ids` and `names` are the baseline's, then the candidate's."""
    scheme = lined_up.scheme
    readings = categories.with_a_fallen_category(lined_up.readings, scheme, lined_up.categories, options.q)
    sides = readings.scored
    flat = flat_table(sides, scheme, options.q, readings.others)
    gate = Gate(
        readings=readings,
        rulings=[*lined_up.policy, *budget_reasons(lined_up.usage, options.budgets)],
        scheme=scheme,
        flat=flat,
        options=options,
        gaps=lined_up.gaps,
        likely_renames=lined_up.likely_renames,
    )
    ruling = gate.decide()
    remarks = [Reason(kind=ReasonKind.REMARK, effect=Effect.NONE, text=text) for text in lined_up.remarks]
    layered = layered_report(sides, scheme, flat, options) if options.full else None
    summary = ComparisonSummary(
        comparison_id=new_id(),
        sweep_id=ids[pairing.CANDIDATE],
        baseline_id=ids[pairing.BASELINE],
        candidate=names[pairing.CANDIDATE],
        baseline=names[pairing.BASELINE],
        generated_at=now(),
        outcome=ruling.outcome,
        verdict=ruling.verdict,
        rules_out_margin=ruling.rules_out_margin,
        needed=ruling.needed,
        unit=scheme.unit,
        scheme=scheme,
        q=options.q,
        margin=options.margin,
        condition_margin=options.margin_per_condition,
        measures=[measure.name for measure in sides.measures],
        n_conditions=len(sides.conditions),
        n_cases=len(np.unique(np.concatenate([address.cases for address in flat.addresses]))),
        cluster_tag=lined_up.tags.cluster.name if lined_up.tags.cluster else None,
        n_clusters=clusters_compared(sides, flat),
        equal_weight=lined_up.tags.equal_weight.name if lined_up.tags.equal_weight else None,
        has_unlucky_runs=sides.luck is not None,
        runs_needed=ruling.runs_needed,
        n_tags_searched=sides.n_tags_searched,
    )
    return Comparison(
        summary=summary,
        reasons=[replace(reason, position=i) for i, reason in enumerate([*ruling.reasons, *remarks])],
        pools=flat.pools,
        cells=layered.cells if layered else flat.cells,
        movers=movers(sides, scheme, flat),
        gaps=lined_up.gaps,
        layers=[layered.layers] if layered else [],
        groups=layered.groups if layered else [],
        cases=(all_moved_cases if all_cases else worst_cases)(readings, flat, lined_up.categories),
        usage=with_budgets(lined_up.usage, options.budgets),
    )


def _measures(
    session: Session, ids: tuple[str, str], rules: Sequence[ScoringRules], options: CompareOptions
) -> Sequence[Selection]:
    judges = set()
    for side in rules:
        judges |= {rule.judge for rule in side.judges if rule.role != Role.IGNORED}
    wanted = [*named_judges(options), *options.measures, *options.events]
    selections = select_measures(options, pairing.judge_contents(session, ids, sorted(judges), wanted))
    measured = {selection.judge for selection in selections if selection.judge}
    has_composite = any(selection.is_composite for selection in selections)
    require_same_scoring(ids, rules[0], rules[1], measured, has_composite)
    return selections


def _policy(
    session: Session,
    ids: tuple[str, str],
    conditions: Mapping[str, Levels],
    cases: Sequence[str],
    design: CaseTags,
    options: CompareOptions,
) -> list[Reason]:
    if not options.must_pass and not options.floors:
        return []
    before, after = (pairing.case_tags(session, sweep_id) for sweep_id in ids)
    cells = policy.read_cells(session, ids[pairing.CANDIDATE], conditions)
    candidate = policy.Candidate(
        cells=cells,
        conditions=conditions,
        known_cases=frozenset([*cases, *cells["case_id"]]),
        tags={tag: {**after.get(tag, {}), **before.get(tag, {})} for tag in {*before, *after}},
        equal_weight=design.equal_weight,
    )
    return list(policy.policy_reasons(candidate, options.must_pass, options.checked_floors))


def _shared_tags(
    session: Session, ids: tuple[str, str], cases: Sequence[str], by: str | None, factors: set[str]
) -> TagValues:
    before, after = (pairing.case_tags(session, sweep_id) for sweep_id in ids)
    categories.require_known(by, {*factors, *before, *after})
    return categories.shared_tags(before, after, cases, factors)


def _tags_to_search(shared: TagValues, design: CaseTags, by: str | None) -> TagValues:
    """A cluster is one observation, so it cannot be shown to fall."""
    if by == NO_TAG:
        return {}
    cluster = design.cluster.name if design.cluster else None
    return categories.categorical({tag: values for tag, values in shared.items() if tag != cluster})
