"""The parts of an eval.yaml that we use: judges' ranges, the reward and the matrix."""

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sweepmart.analysis.core import limits
from sweepmart.analysis.core.conditions import as_level, typed
from sweepmart.analysis.core.documents import mapping
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.options.analysis import correction_named
from sweepmart.analysis.options.checks import number_or_nan
from sweepmart.analysis.options.load import Range, checked_range
from sweepmart.analysis.scoring.config_layers import merged_sections, with_usual_spelling
from sweepmart.analysis.scoring.rules import Rule


@dataclass(frozen=True)
class Reward:
    rule: Rule = Rule.DEFAULT
    gate: bool = True
    weights: Mapping[str, float] = field(default_factory=dict)
    expression: str | None = None
    raw: Sequence[str] = ()  # judges that are clamped, not normalised
    score_range: Range | None = None


@dataclass(frozen=True)
class Matrix:
    factors: Mapping[str, Sequence[str]] = field(default_factory=dict)
    replications: int = 1
    correction: str | None = None
    per_judge: bool = False

    def conditions(self) -> list[dict[str, str]]:
        """Every combination of the factors' levels."""
        grid = itertools.product(*self.factors.values())
        return [dict(zip(self.factors, levels, strict=True)) for levels in grid]


@dataclass(frozen=True)
class EvalConfig:
    judges: Mapping[str, Range | None] = field(default_factory=dict)
    reward: Reward = field(default_factory=Reward)
    matrix: Matrix = field(default_factory=Matrix)


def read_config(path: Path) -> EvalConfig:
    """The checked judges, reward and matrix. Other keys belong to other tools, and are ignored."""
    sections = merged_sections(path, ("judges", "reward", "matrix"))
    try:
        return EvalConfig(
            judges=_judges(sections.get("judges")),
            reward=_reward(sections.get("reward")),
            matrix=_matrix(sections.get("matrix")),
        )
    except SweepmartError as error:
        raise SweepmartError(f"{path}: {error}") from error


def read_matrix(path: Path) -> Matrix:
    """The config's matrix, which must have factors."""
    matrix = read_config(path).matrix
    if not matrix.factors:
        raise SweepmartError(f"{path}: no matrix.factors. Add some, as in `matrix: {{factors: {{model: [a, b]}}}}`.")
    return matrix


def _section(value: object, keys: Sequence[str], place: str) -> dict[str, Any]:
    found = with_usual_spelling(value, place)
    return {key: found.get(key) for key in keys}


def _judges(value: object) -> dict[str, Range | None]:
    if not isinstance(value, list | None):
        raise SweepmartError("judges must be a list, each with a name.")
    judges = {}
    for entry in value or ():
        judge = _section(entry, ("name", "score_range"), "each of judges")
        name = _name(judge["name"], "each judge's name")
        judges[name] = _range(judge["score_range"], f"score_range of judge {name!r}")
    return judges


def _reward(value: object) -> Reward:
    keys = ("judge", "formula", "weights", "gate", "normalize", "raw", "score_range")
    block = _section(value, keys, "reward")
    score_range = _range(block["score_range"], "reward.score_range")
    raw = _raw_judges(block["raw"])
    gate = _boolean(block["gate"], "reward.gate", default=block["judge"] is None)
    reward = Reward(gate=gate, raw=raw, score_range=score_range)
    has_formula = block["formula"] is not None or bool(block["weights"])
    if block["judge"] is not None:
        if has_formula:
            raise SweepmartError("reward has both a judge and a formula or weights. Keep one.")
        judge = _name(block["judge"], "reward.judge")
        if not _boolean(block["normalize"], "reward.normalize", default=False):
            raw = [*raw, judge]
        return replace(reward, rule=Rule.JUDGE, weights={judge: 1.0}, raw=raw)
    if not has_formula:
        return reward
    formula = _name(block["formula"] or "weighted", "reward.formula")
    if formula.lower() == "weighted":
        return replace(reward, rule=Rule.WEIGHTED, weights=_weights(block["weights"]))
    return replace(reward, rule=Rule.EXPRESSION, expression=formula)


def _raw_judges(value: object) -> list[str]:
    if not value:
        return []
    names = value if isinstance(value, list) else [value]
    return [_name(name, "each of reward.raw") for name in names]


def _weights(value: object) -> dict[str, float]:
    weights = {}
    for judge, text in mapping(value, "reward.weights").items():
        weights[judge] = number_or_nan(text)
        if not 0 <= weights[judge] < 1e100:
            raise SweepmartError(f"reward.weights.{judge} must be a number of 0 or more.")
    if not any(weights.values()):
        raise SweepmartError("reward.weights must give some judge a weight above 0.")
    return weights


def _matrix(value: object) -> Matrix:
    block = _section(value, ("factors", "replications", "analysis"), "matrix")
    factors = {}
    for factor, levels in mapping(block["factors"], "matrix.factors").items():
        factors[factor] = _levels(factor, levels)
    n_conditions = math.prod(map(len, factors.values()))
    limits.require(n_conditions, limits.CONDITIONS, "conditions in the matrix")
    replications = "1" if block["replications"] is None else str(block["replications"])
    if not re.fullmatch("[1-9][0-9]{0,8}", replications):
        raise SweepmartError("matrix.replications must be a whole number of 1 or more.")
    analysis = _section(block["analysis"], ("correction", "per_judge"), "matrix.analysis")
    correction = None
    if analysis["correction"] is not None:
        correction = correction_named(str(analysis["correction"]), "matrix.analysis.correction")
    per_judge = _boolean(analysis["per_judge"], "matrix.analysis.per_judge", default=False)
    return Matrix(factors=factors, replications=int(replications), correction=correction, per_judge=per_judge)


def _levels(factor: str, value: object) -> list[str]:
    if not isinstance(value, list) or not value:
        raise SweepmartError(f"matrix.factors.{factor} must be a non-empty list of levels, such as [a, b].")
    levels = [as_level(level) for level in value]
    if len(set(levels)) < len(levels):
        raise SweepmartError(f"matrix.factors.{factor} lists a level twice.")
    return levels


def _name(value: object, place: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise SweepmartError(f"{place} must be text.")
    return value.strip()


def _range(value: object, place: str) -> Range | None:
    return None if value is None else checked_range(value, place)


def _boolean(value: object, place: str, *, default: bool) -> bool:
    answer = default if value is None else typed(value)
    if not isinstance(answer, bool):
        raise SweepmartError(f"{place} must be true or false.")
    return answer
