"""YAML read as it was typed, within limits and with errors that name the place."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from sweepmart.analysis.core import limits
from sweepmart.analysis.core.conditions import Scalar
from sweepmart.analysis.core.documents import read_text
from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.secrets import excerpt


def read_yaml(path: Path, limit: int = limits.DOCUMENT_BYTES) -> Any:
    """Numbers and booleans come back as `Scalar`, so that the case `007` is not 7."""
    text = read_text(path, limit)
    try:
        _check_shape(text, path)
        return yaml.load(text, _AsTypedLoader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise SweepmartError(f"{path}{line}: broken YAML ({excerpt(error.problem or '')}).") from error
    except (yaml.YAMLError, ValueError, LookupError, RecursionError) as error:
        raise SweepmartError(f"{path}: broken YAML ({excerpt(str(error))}).") from error


def _check_shape(text: str, path: Path) -> None:
    """Refuse deep nesting and alias bombs from the event stream, before anything is built."""
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    nodes = 0
    aliased = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.AliasEvent):
            size = sizes.get(event.anchor, 1)
            nodes += size
            aliased += size
            limits.require(aliased, limits.YAML_ALIAS_NODES, f"{path}: values made by YAML aliases")
        elif isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, nodes))
            nodes += 1
            limits.require(len(open_nodes), limits.NESTING, f"{path}: depth of nesting")
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = nodes - start
        else:
            nodes += 1


class Replacement(list[Any]):
    """A list tagged !replace, which takes the place of the list in the file that this one extends."""


class _AsTypedLoader(yaml.CSafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if not isinstance(key, yaml.ScalarNode) or key.tag.endswith(":merge"):
                continue
            if key.value in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} appears twice", problem_mark=key.start_mark)
            seen.add(key.value)
            key.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


def _replacement(loader: Any, node: Any) -> Replacement:
    return Replacement(loader.construct_sequence(node, deep=True))


def _keeping_text(construct: Callable[[Any, Any], object]) -> Callable[[Any, Any], Scalar]:
    return lambda loader, node: Scalar(node.value, construct(loader, node))


for _kind in ("int", "float", "bool"):
    _tag = f"tag:yaml.org,2002:{_kind}"
    _AsTypedLoader.add_constructor(_tag, _keeping_text(yaml.SafeLoader.yaml_constructors[_tag]))
for _kind in ("timestamp", "value"):
    _AsTypedLoader.add_constructor(f"tag:yaml.org,2002:{_kind}", lambda loader, node: node.value)
_AsTypedLoader.add_constructor("!replace", _replacement)
# Other tools' tags (!include, !function) sit under keys that we ignore, and are never run.
_AsTypedLoader.add_multi_constructor("!", lambda loader, suffix, node: f"!{suffix}")
