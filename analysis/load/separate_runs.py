"""Which paths `--each` takes as the runs of a history."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sweepmart.analysis.core.errors import SweepmartError
from sweepmart.analysis.core.progress import Progress
from sweepmart.analysis.core.wording import listing
from sweepmart.analysis.load.placing import names_one_run
from sweepmart.analysis.options.load import LoadOptions
from sweepmart.analysis.readers import lm_eval
from sweepmart.analysis.readers.discover import discover
from sweepmart.analysis.readers.grid_folder import unfinished_runs_in


def runs_in(paths: Sequence[Path], options: LoadOptions, progress: Progress) -> list[Path]:
    """Each of several paths is a run. Of one folder, each file or folder in it that holds results is."""
    runs = list(dict.fromkeys(paths))
    if len(runs) == 1 and runs[0].is_dir() and not unfinished_runs_in(runs[0]):
        found = discover(runs, replace(options, levels_from=None))
        for note in found.notes:
            progress.note(note)
        sources = [source.path for own in found.sources.values() for source in own]
        runs = _split_into_runs(runs[0], sources)
    if unfinished := [str(run) for run in runs if unfinished_runs_in(run)]:
        raise SweepmartError(
            f"{listing(unfinished, 3)}: some runs are unfinished. Finish them, or leave that path out."
        )
    return lm_eval.without_samples_of_results(runs)


def _split_into_runs(folder: Path, sources: Sequence[Path]) -> list[Path]:
    """Folders that only wrap the runs are passed through. A history may also hold just one run so far."""
    if not sources:
        return [folder]
    shared = Path(os.path.commonpath(sources))
    entries = _entries_that_hold(sources, shared) if len(sources) > 1 else []
    inner_names = [entry.name for entry in entries] if len(entries) > 1 else []
    outermost_first = [path for path in (*reversed(shared.parents), shared) if folder in path.parents]
    for wrapper in outermost_first:
        if names_one_run(wrapper.name, inner_names):
            return [wrapper]
    return entries or [folder]


def _entries_that_hold(sources: Sequence[Path], folder: Path) -> list[Path]:
    return list(dict.fromkeys(folder / source.relative_to(folder).parts[0] for source in sources))
