"""Giving the candidate's cases the ids that the same questions have in the baseline."""

from dataclasses import replace

from sweepmart.analysis.load.ingest import Ingestion
from sweepmart.analysis.options.load import LoadOptions, PairBy
from sweepmart.analysis.readers.case_pairing import CaseContent, contents_of, describe_pairs, pair_cases, with_new_ids
from sweepmart.analysis.readers.rows import SweepRows
from sweepmart.analysis.records.sweep import Sweep
from sweepmart.analysis.warehouse.engine import Session


def with_the_baselines_ids(
    baseline: Sweep,
    candidate: Sweep,
    ingestion: Ingestion,
    pair_by: PairBy | str | None,
    *,
    keeps_evidence: bool,
) -> tuple[Sweep, list[str]]:
    """The candidate or, if any id must change, a sweep derived from it; and what to say about the pairing."""
    with ingestion.engine.reading() as session:
        before = _contents(session, baseline)
        after = _contents(session, candidate)
    if not before or not after:
        return candidate, _without_fingerprints(bool(before), bool(after), pair_by)
    pairs = pair_cases(before, after, pair_by)
    remarks = describe_pairs([pairs], "sides")
    if not pairs.new_ids:
        return candidate, remarks
    content = ingestion.stored_content(candidate)
    rows = content.rows
    assert isinstance(rows, SweepRows)
    rows = replace(
        rows,
        trials=with_new_ids(rows.trials, pairs),
        scores=with_new_ids(rows.scores, pairs),
        tags=with_new_ids(rows.tags, pairs),
        evidence=with_new_ids(rows.evidence, pairs),
    )
    draft = ingestion.derive(candidate, replace(content, rows=rows), LoadOptions(evidence=keeps_evidence), {})
    return ingestion.store(replace(draft, notes=remarks), candidate.labels, by_name=False), remarks


def _without_fingerprints(baseline_has: bool, candidate_has: bool, pair_by: PairBy | str | None) -> list[str]:
    """Where the other side has them, one would expect a reshuffle to be noticed."""
    if pair_by == PairBy.ID or not (baseline_has or candidate_has or pair_by == PairBy.CONTENT):
        return []
    if not baseline_has and not candidate_has:
        return ["Neither side has fingerprints of its inputs, so cases are paired on their ids."]
    side = "candidate" if baseline_has else "baseline"
    return [
        f"The {side} has no fingerprints of its inputs, so cases are paired on their ids, even if those were shuffled."
    ]


def _contents(session: Session, sweep: Sweep) -> list[CaseContent]:
    """Empty if the sweep has no fingerprints."""
    trials = f"raw.trials where sweep_id = '{sweep.sweep_id}'"
    if not session.rows(f"select 1 from {trials} and input_hash is not null limit 1"):
        return []
    return contents_of(session.frame(f"select distinct case_id, input_hash, target_hash from {trials}"))
