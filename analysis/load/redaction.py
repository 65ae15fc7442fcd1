"""The step between the readers and everything else, which takes credentials out of all that they hand over."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import polars as pl

from sweepmart.analysis.core.secrets import HINT, RedactionReport, holds_credentials, redact, redact_values
from sweepmart.analysis.core.wording import shorten
from sweepmart.analysis.readers.assemble import Part
from sweepmart.analysis.readers.base import LEVEL, TAG, Source, prefixed
from sweepmart.analysis.readers.logs import RunLog
from sweepmart.analysis.scoring.config import EvalConfig

LONGEST_ERROR = 500

Renames = Mapping[str, str]  # only the texts that change


@dataclass
class Redaction:
    """One sweep's new names, and a report of what they replaced."""

    config: EvalConfig
    report: RedactionReport = field(default_factory=RedactionReport)
    _levels: dict[str, Renames] = field(default_factory=dict)

    def texts(self, texts: Iterable[str], place: str) -> Renames:
        """For text that identifies nothing, so that two may become alike."""
        renames = {text: cleaned for text in texts if (cleaned := redact(text)) != text}
        if renames:
            self.report.removed_from.add(place)
        return renames

    def names(self, names: Sequence[str], place: str) -> Renames:
        """Names that would become alike are numbered in the order given."""
        return self._numbered(self.texts(names, place), names, place)

    def levels(self, factor: str, levels: Sequence[str]) -> Renames:
        """Numbered in the order of the matrix, then as they appear. A new key changes neither."""
        declared = [level for level in self.config.matrix.factors.get(factor, ()) if level in levels]
        self._levels[factor] = self.names(list(dict.fromkeys([*declared, *levels])), "levels")
        return self._levels[factor]

    def cases(self, plain: Renames, cases: Collection[str], side_by_side: Collection[str]) -> Renames:
        """`plain` may make ids alike. Those that one run has `side_by_side` are several cases; others are one."""
        several = {case: plain[case] for case in sorted(plain) if plain[case] in side_by_side}
        single = {case: cleaned for case, cleaned in plain.items() if case not in several}
        if len(set(single.values())) < len(single):
            self.report.has_joined_cases = True
        return {**single, **self._numbered(several, cases, "case ids")}

    def cleaned_config(self) -> EvalConfig:
        """The matrix must spell each level as the rows now do, so this comes after them."""
        declared = self.config.matrix.factors
        factors = {}
        for factor, levels in declared.items():
            if self.leaves_out(factor, levels):
                continue
            renames = {**self.texts(levels, "levels"), **self._levels.get(factor, {})}
            factors[redact(factor)] = list(dict.fromkeys(renames.get(level, level) for level in levels))
        judges = {redact(judge): bounds for judge, bounds in self.config.judges.items()}
        return replace(self.config, judges=judges, matrix=replace(self.config.matrix, factors=factors))

    def leaves_out(self, name: str, values: Iterable[str]) -> bool:
        if holds_credentials(name, values):
            self.report.left_out.add(name)
        return name in self.report.left_out

    def _numbered(self, plain: Renames, names: Collection[str], place: str) -> Renames:
        taken = {name for name in names if name not in plain}
        last_number: dict[str, int] = {}
        renames = {}
        for name, cleaned in plain.items():
            candidate = cleaned
            while candidate in taken:
                last_number[cleaned] = last_number.get(cleaned, 1) + 1
                candidate = f"{cleaned} #{last_number[cleaned]}"
                self.report.numbered.add(place)
            taken.add(candidate)
            renames[name] = candidate
        return renames


def without_credential_levels(sources: Sequence[Source], redaction: Redaction) -> list[Source]:
    """Comes before the readers, which drop a factor of their own if the given levels settle it."""
    seen: dict[str, dict[str, None]] = {}
    for source in sources:
        for factor, level in source.levels.items():
            seen.setdefault(factor, {})[level] = None
    kept = {factor for factor, levels in seen.items() if not redaction.leaves_out(factor, levels)}
    return [replace(s, levels={f: level for f, level in s.levels.items() if f in kept}) for s in sources]


def cleaned_parts(parts: Sequence[Part], redaction: Redaction) -> list[Part]:
    """The parts with no credential, and with errors cut to a length worth storing."""
    factors = dict.fromkeys(factor for part in parts for factor in _factors(part))
    seen = {factor: _levels_seen(parts, factor) for factor in factors}
    levels = {f: redaction.levels(f, seen[f]) for f in factors if not redaction.leaves_out(f, seen[f])}
    tags = dict.fromkeys(c.removeprefix(TAG) for part in parts for c in prefixed(part.rows.trials, TAG))
    names = redaction.names(list({**levels, **tags}), "names of factors and tags")
    judges = redaction.names(_suspects(part.rows.scores["judge"] for part in parts), "judges' names")
    cases = _case_renames(parts, redaction)
    cleaned = []
    for part in parts:
        trials = _with_clean_descriptions(part.rows.trials, levels, names, redaction)
        trials = trials.with_columns(_renamed(trials["case_id"], cases), _errors(trials, redaction))
        scores = part.rows.scores
        scores = scores.with_columns(
            _renamed(scores["judge"], judges),
            _redacted(scores["label"], "text scores", redaction),
            _errors(scores, redaction),
        )
        evidence = part.rows.evidence  # its text was cleared before it was cut, as it was read
        evidence = evidence.with_columns(_renamed(evidence["judge"], judges))
        logs = [_clean_log(log, judges) for log in part.rows.logs]
        sources = [_clean_source(source, levels, names, redaction) for source in part.sources]
        cleaned.append(Part(sources, replace(part.rows, trials=trials, scores=scores, logs=logs, evidence=evidence)))
    return cleaned


def _factors(part: Part) -> list[str]:
    own = [column.removeprefix(LEVEL) for column in prefixed(part.rows.trials, LEVEL)]
    return [*own, *(factor for source in part.sources for factor in source.levels)]


def _levels_seen(parts: Sequence[Part], factor: str) -> list[str]:
    seen: list[str] = []
    for part in parts:
        seen += [source.levels[factor] for source in part.sources if factor in source.levels]
        if LEVEL + factor in part.rows.trials.columns:
            seen += _distinct(part.rows.trials[LEVEL + factor]).to_list()
    return list(dict.fromkeys(seen))


def _case_renames(parts: Sequence[Part], redaction: Redaction) -> Renames:
    cases = _suspects(part.rows.trials["case_id"] for part in parts)
    plain = redaction.texts(cases, "case ids")
    if not plain:
        return {}
    side_by_side: set[str] = set()
    for part in parts:
        trials = part.rows.trials
        trials = trials.with_columns(cleaned=_renamed(trials["case_id"], plain))
        by_run = trials.group_by("source", "run", "cleaned", pl.selectors.starts_with(LEVEL))
        side_by_side.update(by_run.agg(pl.col("case_id").n_unique()).filter(pl.col("case_id") > 1)["cleaned"])
    return redaction.cases(plain, cases, side_by_side)


def _with_clean_descriptions(
    trials: pl.DataFrame, levels: Mapping[str, Renames], names: Renames, redaction: Redaction
) -> pl.DataFrame:
    """`levels` has the factors that stay."""
    columns = []
    for column in trials:
        if column.name.startswith(LEVEL):
            factor = column.name.removeprefix(LEVEL)
            if factor in levels:
                columns.append(_renamed(column, levels[factor]).alias(LEVEL + names.get(factor, factor)))
        elif column.name.startswith(TAG):
            tag = column.name.removeprefix(TAG)
            if not redaction.leaves_out(tag, _distinct(column)):
                columns.append(_redacted(column, "tags", redaction).alias(TAG + names.get(tag, tag)))
        else:
            columns.append(column)
    return pl.DataFrame(columns)


def _clean_source(source: Source, levels: Mapping[str, Renames], names: Renames, redaction: Redaction) -> Source:
    path = str(source.path)
    kept = {factor: level for factor, level in source.levels.items() if factor in levels}
    return replace(
        source,
        path=Path(redaction.texts([path], "paths").get(path, path)),
        levels={names.get(factor, factor): levels[factor].get(level, level) for factor, level in kept.items()},
    )


def _clean_log(log: RunLog, judges: Renames) -> RunLog:
    recorded = [
        replace(
            score,
            judge=judges.get(score.judge, score.judge),
            caveat=score.caveat and redact(score.caveat),
            group_name=score.group_name and redact(score.group_name),
        )
        for score in log.recorded
    ]
    return replace(
        log,
        part=log.part and redact(log.part),
        commit=log.commit and redact(log.commit),
        settings=redact_values(log.settings),
        recorded=recorded,
    )


def _errors(frame: pl.DataFrame, redaction: Redaction) -> pl.Series:
    errors = _redacted(frame["error"], "errors", redaction)
    return _renamed(errors, {error: shorten(error, LONGEST_ERROR) for error in _distinct(errors)})


def _redacted(column: pl.Series, place: str, redaction: Redaction) -> pl.Series:
    return _renamed(column, redaction.texts(_suspects([column]), place))


def _renamed(column: pl.Series, renames: Renames) -> pl.Series:
    return column.replace(dict(renames)) if renames else column


def _distinct(column: pl.Series) -> pl.Series:
    return column.drop_nulls().unique(maintain_order=True)


def _suspects(columns: Iterable[pl.Series]) -> list[str]:
    """The few distinct texts that are worth a look in Python."""
    texts = _distinct(pl.concat(columns))
    return texts.filter(texts.str.contains(HINT)).to_list()
