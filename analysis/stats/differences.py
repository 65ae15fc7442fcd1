"""One difference with its standard error, and the t test that `anova.json` keeps for it."""

import math
from dataclasses import dataclass, replace

from scipy import special

from sweepmart.analysis.records.analysis import Contrast
from sweepmart.analysis.stats.grid import Floats
from sweepmart.analysis.stats.intervals import t_test_p

IDENTICAL = "The two score the same on every case, so there is no variance to test."
CONSTANT = "Every case differs by the same amount, so there is no t test; p_exact is the sign test."


@dataclass(frozen=True)
class Difference:
    estimate: float
    se: float  # 0 when nothing varies
    df: float
    n: int

    @property
    def p(self) -> float:
        """Two-sided, by the t test. With no variance there is no evidence."""
        if self.se == 0:
            return 1.0
        return float(t_test_p(self.estimate, self.se, self.df))


def paired_difference(differences: Floats, noise: float) -> Difference:
    """The mean with Student's standard error, s / √n. What is no larger than `noise` is rounding, and counts as 0."""
    n = len(differences)
    mean = float(differences.sum()) / n
    centred = differences - mean
    deviation = math.sqrt(float(centred @ centred) / max(n - 1, 1))
    estimate = mean if abs(mean) > noise else 0.0
    se = deviation / math.sqrt(n) if deviation > noise else 0.0
    return Difference(estimate=estimate, se=se, df=n - 1.0, n=n)


def tested(pair: Contrast, difference: Difference) -> Contrast:
    """With its t test and 95% interval, or the sign test if every case differs by the same amount."""
    estimate = difference.estimate
    se = difference.se
    df = difference.df
    if se == 0 and estimate == 0:
        return replace(pair, estimate=0.0, reason=IDENTICAL)
    if se == 0:
        return replace(pair, estimate=estimate, p_exact=min(1.0, 2 * 0.5**difference.n), reason=CONSTANT)
    half_width = float(special.stdtrit(df, 0.975)) * se
    return replace(
        pair,
        estimate=estimate,
        se=se,
        df=df if math.isfinite(df) else None,
        ci_low=estimate - half_width,
        ci_high=estimate + half_width,
        p_raw=difference.p,
    )
