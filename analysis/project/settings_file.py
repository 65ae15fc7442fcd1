"""Finding sweepmart.yml, and reading it as the flags that it stands for."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from sweepmart.analysis.core import limits
from sweepmart.analysis.core.conditions import as_text, typed
from sweepmart.analysis.core.documents import head, mapping
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.files import folders_up_to_the_root
from sweepmart.analysis.core.wording import listing
from sweepmart.analysis.core.yaml_files import read_yaml

FILE_NAMES = ("sweepmart.yml", "sweepmart.yaml")
BY_SWEEP = "sweeps"
PATH_FLAGS = ("config",)

Flags = Mapping[str, Sequence[str]]  # by a flag's name without its dashes, the words that would follow it
Sections = Mapping[str, Flags]
KnownFlags = Mapping[str, Collection[str]]  # by section


@dataclass(frozen=True)
class SettingsFile:
    path: Path
    for_project: Sections
    by_sweep: Mapping[str, Sections]

    def flags(self, section: str, sweep_names: Sequence[str]) -> Flags:
        """The project's, under those of the first of these names that has any."""
        own = next((self.by_sweep[name] for name in sweep_names if name in self.by_sweep), {})
        return {**self.for_project.get(section, {}), **own.get(section, {})}


@dataclass(frozen=True)
class NewSettings:
    """What `init` wrote."""

    path: Path
    reading: Sequence[str]
    guesses: Sequence[str]  # questions that were open, and got their likeliest answers


def read_settings_file(known: KnownFlags) -> SettingsFile | None:
    """The nearest one from the current folder up to the repository's root."""
    candidates = (folder / name for folder in folders_up_to_the_root(Path.cwd()) for name in FILE_NAMES)
    path = next((file for file in candidates if file.is_file()), None)
    if path is None or not head(path).strip():
        return None
    document = mapping(read_yaml(path, limits.CONFIG_BYTES), str(path))
    by_sweep = mapping(document.pop(BY_SWEEP, None), f"{path}: {BY_SWEEP}")
    return SettingsFile(
        path=path,
        for_project=_sections(document, known, path, ""),
        by_sweep={name: _sections(own, known, path, f"{BY_SWEEP}.{name}.") for name, own in by_sweep.items()},
    )


def _sections(document: object, known: KnownFlags, path: Path, prefix: str) -> Sections:
    sections = {}
    for section, entries in mapping(document, f"{path}: {prefix.rstrip('.')}").items():
        if section not in known:
            raise _unknown(path, prefix, section, [*known] if prefix else [*known, BY_SWEEP], known)
        flags = {}
        for key, value in mapping(entries, f"{path}: {prefix}{section}").items():
            name = _flag_name(key)
            if name not in known[section]:
                raise _unknown(path, f"{prefix}{section}.", key, known[section], known)
            if value is not None:
                flags[name] = _words(name, value, path)
        sections[section] = flags
    return sections


def _flag_name(key: str) -> str:
    return key.strip().lower().replace("_", "-").removeprefix("--")


def _unknown(path: Path, prefix: str, key: str, allowed: Collection[str], known: KnownFlags) -> SweepmartError:
    name = _flag_name(key)
    if homes := [f"`{section}:`" for section, flags in known.items() if name in flags]:
        return SweepmartError(f"{path}: {prefix}{key} is in the wrong place. Put it under {' or '.join(homes)}.")
    (nearest,) = difflib.get_close_matches(name, list(allowed), n=1, cutoff=0)
    return SweepmartError(
        f"{path}: {prefix}{key} is no setting. Did you mean {nearest}? Known there: {listing(sorted(allowed), 40)}."
    )


def _words(flag: str, value: object, path: Path) -> list[str]:
    """A list is the flag repeated, and a mapping is KEY=A,B for each key. `range: [0, 10]` is one range."""
    if isinstance(value, dict):
        return [f"{key}={_joined(item)}" for key, item in value.items()]
    if flag in PATH_FLAGS:  # wherever the command is run from
        return [str(path.parent / as_text(value))]
    if not isinstance(value, list):
        return [as_text(value)]
    if flag == "range" and all(isinstance(typed(item), int | float) for item in value):
        return [_joined(value)]
    return [word for item in value for word in _words(flag, item, path)]


def _joined(value: object) -> str:
    return ",".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
