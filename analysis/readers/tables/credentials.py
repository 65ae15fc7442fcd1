"""Columns of credentials, which are set aside before any column is given a role."""

from collections.abc import Sequence
from dataclasses import replace

from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.secrets import Naming, holds_credentials, naming
from sweepmart.analysis.options.load import LoadOptions
from sweepmart.analysis.readers.tables import headers, values
from sweepmart.analysis.readers.tables.cells import Cells
from sweepmart.analysis.readers.tables.table_file import CELL


def without_credentials(cells: Cells, options: LoadOptions, declared_judges: Sequence[str]) -> tuple[Cells, list[str]]:
    """The other columns, and the names of those left out."""
    judges = {headers.key(name) for name in (*options.scores, *options.also_read, *declared_judges)}
    left_out = {}
    for key, name in cells.names.items():
        if naming(name) is Naming.ORDINARY:
            continue
        texts = cells.distinct(key)
        is_judge = key in judges and values.looks_like_scores(texts)
        if holds_credentials(name, texts) and not is_judge:
            left_out[key] = name
    single = (options.case, options.case_within, options.replication, options.cost)
    for asked in (*single, *options.factors, *options.tags, *options.scores, *options.only):
        if asked and headers.key(asked) in left_out:
            raise SweepmartError(
                f"{cells.place}: column {asked!r} looks like credentials, which are never stored. "
                "Do without it, or rename the column if it holds none."
            )
    kept = {key: name for key, name in cells.names.items() if key not in left_out}
    return replace(cells, frame=cells.frame.drop(CELL + key for key in left_out), names=kept), list(left_out.values())
