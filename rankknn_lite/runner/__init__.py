"""Running the notebooks through papermill, and keeping or checking what they make."""

import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from rankknn_lite._support.checks import one_of
from rankknn_lite._support.home import HOME
from rankknn_lite._support.writing import write_all
from rankknn_lite.runner import check, checkout, output, results
from rankknn_lite.runner.catalog import announced, is_checkout, resolve_parameters, select
from rankknn_lite.runner.execution import NotebookError, execute_all


def reproduce(
    names: Sequence[str] = (),
    profile: str = "full",
    overrides: Mapping[str, str] | None = None,
    out: Path | None = None,
    compare: bool = False,
    home: Path = HOME,
) -> list[str]:
    """Run the named notebooks, or all, and write nothing unless all succeed.

    `home` holds the notebooks and the committed figures, unless the user stands in a checkout or
    names a notebook in one. Only a full run of a checkout's notebooks with default parameters, no
    `out` and no `compare` updates that checkout.

    Returns
    -------
    list of str
        With `compare`, what differs from the committed figures and outputs.
    """
    one_of("profile", profile, ["full", "quick"])
    standard = profile == "full" and not overrides
    if compare and not standard:
        raise ValueError("--check compares the full profile; drop --profile and -p")
    home = next(filter(is_checkout, [Path.cwd(), *Path.cwd().parents]), home.resolve())
    notebooks = select(home / "notebooks", names)
    home = next(filter(is_checkout, [path.parent.parent for path in notebooks]), home)
    parameters = resolve_parameters(notebooks, profile, overrides or {})
    expected = announced(notebooks)

    own = all(path.parent == home / "notebooks" for path in notebooks)
    sources = {path: path.read_bytes() for path in notebooks} if own and is_checkout(home) else {}
    commit = bool(sources) and standard and not compare and out is None
    if out is None and not compare:
        out = Path("output", "" if standard else "custom" if overrides else profile)
    elif out and (out / "figures").resolve() == (home / "figures").resolve():
        raise ValueError(f"--out {out} would overwrite the committed files; name another folder")
    committed = results.stored(home / "figures")
    # A run of all the notebooks also answers for the results of those that are gone.
    earlier = committed.notebooks if own and not names else set()

    def guard(made: set[str], figures: Iterable[str]) -> None:
        if out:
            output.guard(out, notebooks, made, figures)
        if commit:
            checkout.guard(home, notebooks, made, figures)

    guard(set(expected), set(committed.only(set(expected)).figures).union(*expected.values()))
    folders = dict.fromkeys(str(path.parent) for path in notebooks)
    _say(f"running {len(notebooks)} notebook(s) from {' and '.join(folders)}")
    with tempfile.TemporaryDirectory(prefix="rankknn-") as temporary:
        stage, began = Path(temporary), time.monotonic()
        try:
            execute_all(parameters, stage)
        except NotebookError as error:
            if out:
                kept = output.keep_failure(out, error.executed)
                raise NotebookError(f"{error}\nThe traceback is in {kept}", kept) from None
            raise
        run = results.gather(stage, parameters)
        replaced = {*earlier, *expected, *run.notebooks}
        if out:
            try:
                guard(run.notebooks, run.figures)  # files may have changed during the run
            except ValueError as error:
                spare = Path(tempfile.mkdtemp(prefix="rankknn-results-"))
                write_all(output.updates(run, stage, spare, notebooks))
                raise ValueError(f"{error}\nThe results are in {spare} instead") from None
            output.back_up_unchecked(out / "figures")
            files = output.updates(run, stage, out, notebooks)
            if commit:
                files |= checkout.updates(run, stage, home, sources, replaced)
            write_all(files)
            where = f"figures in {(home if commit else out) / 'figures'}"
            where += f", executed notebooks in {out / 'notebooks'}"
            _say(f"done in {time.monotonic() - began:.0f} s: {where}")
        if not compare:
            return []
        _say(f"comparing with {home / 'figures'}")
        stale = checkout.stale_notebooks(stage, home, sources)
        return [*check.differences(run, stage, home / "figures", replaced), *stale]


def _say(message: str) -> None:
    print(message, file=sys.stderr)
