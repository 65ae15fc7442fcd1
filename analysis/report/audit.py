"""An audit of a sweep's cases, in words and tables or as JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from sweepmart.analysis.core import numbers
from sweepmart.analysis.core.wording import count, listing, shorten
from sweepmart.analysis.records.cases import Audit, AuditedCase, AuditSummary, CaseKind
from sweepmart.analysis.report.case_findings import IN_ORDER, CaseFinding, finding_of
from sweepmart.analysis.report.layout import Block, Heading, Table, more_with_top
from sweepmart.analysis.report.moved_cases import LONGEST_ID, all_scored_0

HEADER = ("case", "mean", "weaker half", "stronger half", "adj. p", "passed", "errors", "cost")
MOST_NAMED_PASSES = 4


def audit_blocks(audit: Audit, most: int) -> Iterator[Block]:
    summary = audit.summary
    yield from audit_answer(audit)
    for finding, cases in by_finding(audit).items():
        yield Heading(finding.title)
        yield from _listed(finding.kind, cases, most)
    yield Heading("Behind this")
    source = f"{summary.sweep} ({summary.sweep_id}), with {count(summary.n_conditions, 'condition')}."
    yield " ".join([source, *audit_limits(audit), "`--show CASE` gives one case under every condition."])


def by_finding(audit: Audit) -> dict[CaseFinding, list[AuditedCase]]:
    groups: dict[CaseFinding, list[AuditedCase]] = {finding: [] for finding in IN_ORDER}
    for case in audit.cases:
        groups[finding_of(case.kind, case.n_trials)].append(case)
    return {finding: cases for finding, cases in groups.items() if cases}


def audit_answer(audit: Audit) -> Iterator[str]:
    summary = audit.summary
    suite = count(summary.n_cases, "case")
    if summary.cost_usd:
        suite += f", which cost {numbers.dollars(summary.cost_usd)} in all"
    findings = [
        f"{len(cases):,} {finding.of_one if len(cases) == 1 else finding.of_several}{_spent_on(cases, summary)}"
        for finding, cases in by_finding(audit).items()
    ]
    if findings:
        yield f"Of {suite}: {'; '.join(findings)}."
    else:
        yield f"Of {suite}, none fails every time or passes every time, and none is shown to be flaky or inverted."
    if sum(case.kind == CaseKind.NEVER_PASSES for case in audit.cases) == summary.n_cases:
        yield all_scored_0(summary.sweep_id)


def _listed(kind: CaseKind, cases: Sequence[AuditedCase], most: int) -> Iterator[Block]:
    if kind == CaseKind.ALWAYS_PASSES and len(cases) > most:
        yield f"{listing((shorten(case.case_id, LONGEST_ID) for case in cases), MOST_NAMED_PASSES)}."
        return
    yield Table(header=HEADER, rows=[_row(case) for case in cases[:most]]).without_empty(*HEADER)
    yield from more_with_top(cases, most)


def _spent_on(cases: Sequence[AuditedCase], summary: AuditSummary) -> str:
    if summary.cost_usd:
        return f" ({numbers.dollars(_total([case.cost_usd for case in cases]))})"
    if summary.seconds:
        return f" ({numbers.duration(_total([case.seconds for case in cases]))})"
    return ""


def _total(amounts: Sequence[float | None]) -> float | None:
    known = [amount for amount in amounts if amount is not None]
    return sum(known) if known else None


def _row(case: AuditedCase) -> list[str]:
    inversion = ["", "", ""]
    if case.kind == CaseKind.INVERTED:
        inversion = [
            numbers.score(case.weaker_mean),
            numbers.score(case.stronger_mean),
            numbers.p_value(case.p_adjusted),
        ]
    is_mean_implied = case.kind in (CaseKind.NEVER_PASSES, CaseKind.ALWAYS_PASSES)
    mean = "" if is_mean_implied else numbers.score(case.mean)
    return [shorten(case.case_id, LONGEST_ID), mean, *inversion, *tallies(case)]


def tallies(case: AuditedCase) -> list[str]:
    """The cells under `passed`, `errors` and `cost`."""
    return [
        f"{case.n_passed:,} of {case.n_trials:,}",
        f"{case.n_errored:,}" if case.n_errored else "",
        numbers.dollars(case.cost_usd) if case.cost_usd else "",
    ]


def audit_limits(audit: Audit) -> Iterator[str]:
    if not audit.summary.has_replications:
        yield "No case ran twice under one condition, so none can be seen to be flaky."
    if not audit.summary.can_show_inversion and not any(case.kind == CaseKind.INVERTED for case in audit.cases):
        yield "So few conditions can hardly show an inverted case."


def audit_json(audit: Audit) -> dict[str, Any]:
    summary = audit.summary
    by_kind: dict[CaseKind, list[AuditedCase]] = {}
    for case in audit.cases:
        by_kind.setdefault(case.kind, []).append(case)
    groups = {
        kind: {
            "n_cases": len(cases),
            "cost_usd": _total([case.cost_usd for case in cases]),
            "seconds": _total([case.seconds for case in cases]),
        }
        for kind, cases in by_kind.items()
    }
    return {
        "sweep": {"id": summary.sweep_id, "name": summary.sweep},
        "n_cases": summary.n_cases,
        "cost_usd": summary.cost_usd,
        "seconds": summary.seconds,
        "can_show_inversion": summary.can_show_inversion,
        "groups": groups,
        "cases": [asdict(case) for case in audit.cases],
    }
