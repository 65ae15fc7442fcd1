"""What is said of each kind of case."""

from dataclasses import dataclass

from sweepmart.analysis.records.cases import CaseKind


@dataclass(frozen=True)
class CaseFinding:
    kind: CaseKind
    label: str
    title: str
    of_one: str  # this and the next follow a number of cases
    of_several: str


INVERTED = CaseFinding(
    kind=CaseKind.INVERTED,
    label="inverted",
    title="Inverted: weaker conditions do better, so check the answer key",
    of_one="is inverted",
    of_several="are inverted",
)
NEVER_PASSES = CaseFinding(
    kind=CaseKind.NEVER_PASSES,
    label="never passes",
    title="Never pass: every trial scored 0",
    of_one="never passes",
    of_several="never pass",
)
FAILED_ONCE = CaseFinding(
    kind=CaseKind.NEVER_PASSES,
    label="failed its only trial",
    title="Failed their only trial: another might pass",
    of_one="failed its only trial",
    of_several="failed their only trial",
)
FLAKY = CaseFinding(
    kind=CaseKind.FLAKY,
    label="flaky",
    title="Flaky: one condition both passes and fails them",
    of_one="is flaky",
    of_several="are flaky",
)
ALWAYS_PASSES = CaseFinding(
    kind=CaseKind.ALWAYS_PASSES,
    label="always passes",
    title="Always pass: every trial scored 1",
    of_one="always passes",
    of_several="always pass",
)
PASSED_ONCE = CaseFinding(
    kind=CaseKind.ALWAYS_PASSES,
    label="passed its only trial",
    title="Passed their only trial: another might fail",
    of_one="passed its only trial",
    of_several="passed their only trial",
)
IN_ORDER = (INVERTED, NEVER_PASSES, FAILED_ONCE, FLAKY, ALWAYS_PASSES, PASSED_ONCE)
OF_ONE_TRIAL = {own.kind: own for own in (FAILED_ONCE, PASSED_ONCE)}
OF_SEVERAL_TRIALS = {own.kind: own for own in (INVERTED, NEVER_PASSES, FLAKY, ALWAYS_PASSES)}


def finding_of(kind: CaseKind, n_trials: int) -> CaseFinding:
    """One trial cannot show what never or always happens."""
    return OF_ONE_TRIAL[kind] if n_trials == 1 else OF_SEVERAL_TRIALS[kind]
