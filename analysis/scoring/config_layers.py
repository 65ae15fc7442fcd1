"""A config that `extends:` another, merged as agent-eval-harness merges it."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from sweepmart.analysis.core import limits
from sweepmart.analysis.core.conditions import typed
from sweepmart.analysis.core.documents import mapping
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.yaml_files import Replacement, read_yaml

EXTENDS = "extends"
MOST_BASES = 8  # the harness's own limit
IDENTIFYING_KEYS = ("id", "name")


def with_usual_spelling(value: object, place: str) -> dict[str, Any]:
    """`Score-Range` must not pass for a key that we ignore."""
    return {key.strip().lower().replace("-", "_"): item for key, item in mapping(value, place).items()}


def merged_sections(path: Path, sections: Collection[str]) -> dict[str, Any]:
    """The named top-level keys, with each file laid over the one that it extends."""
    merged: dict[str, Any] = {}
    for layer in reversed(_layers(path)):
        try:
            merged = _overlaid(merged, {key: layer[key] for key in sections if key in layer})
        except RecursionError as error:
            raise SweepmartError(f"{path}: a YAML alias holds itself.") from error
    return merged


def read_layer(path: Path) -> dict[str, Any]:
    """One file, without what it extends."""
    return with_usual_spelling(read_yaml(path, limits.CONFIG_BYTES), str(path))


def _layers(path: Path) -> list[dict[str, Any]]:
    """The file, then its base, and so on."""
    layers = [read_layer(path)]
    files = [path.resolve()]
    while (reference := layers[-1].get(EXTENDS)) is not None:
        base = _base_of(files[-1], reference)
        if base in files:
            circle = ", which extends ".join(map(str, [*files, base]))
            raise SweepmartError(f"These configs extend each other in a circle: {circle}.")
        limits.require(len(files), MOST_BASES, f"{path}: configs that it extends")
        layers.append(read_layer(base))
        files.append(base)
    return layers


def _base_of(file: Path, reference: object) -> Path:
    if not isinstance(reference, str) or not reference.strip() or Path(reference.strip()).is_absolute():
        raise SweepmartError(f"{file}: {EXTENDS} must be one path, relative to this file.")
    base = file.parent / reference.strip()
    if not is_file(base):
        raise SweepmartError(f"{file} extends {base}, which is no file.")
    return base.resolve()


def is_file(path: Path) -> bool:
    """For a path that came from a document, and may be too long to look up."""
    try:
        return path.is_file()
    except OSError:
        return False


def _overlaid(base: Any, overlay: Any) -> Any:
    if isinstance(base, dict) and isinstance(overlay, dict):
        return base | {key: _overlaid(base.get(key), value) for key, value in overlay.items()}
    if isinstance(base, list) and isinstance(overlay, list) and not isinstance(overlay, Replacement):
        return _joined(base, overlay)
    return overlay


def _joined(base: list[Any], overlay: list[Any]) -> list[Any]:
    """Entries that have a name are merged by it. Any other is added, unless the base has it."""
    if key := _identifying_key([*base, *overlay]):
        entries = {entry[key]: entry for entry in base}
        for entry in overlay:
            entries[entry[key]] = _overlaid(entries.get(entry[key]), entry)
        return list(entries.values())
    joined = list(base)
    for entry in overlay:
        if typed(entry) not in map(typed, joined):
            joined.append(entry)
    return joined


def _identifying_key(entries: Sequence[Any]) -> str | None:
    for key in IDENTIFYING_KEYS:
        if all(isinstance(entry, dict) and isinstance(entry.get(key), str) for entry in entries):
            return key
    return None
