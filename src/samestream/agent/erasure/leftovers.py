"""What would still hold the words after a forget or an erase, besides the ledger and the notes."""

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from samestream.agent.tools.files import WriteTool
from samestream.core.entries import Order, Outcome, ToolCall, Visit
from samestream.core.erasure.plan import ErasurePlan
from samestream.core.memory import note_paths
from samestream.core.text import make_encodable
from samestream.home.folder import Home
from samestream.ledger import erasure_queries
from samestream.ledger.store import Ledger, seq_pages
from samestream.memory import postponed_lines
from samestream.memory.file_search import FileSearch
from samestream.models.answer import parse_call_arguments

BROWSER_ACTION = "browser"  # Its own module cannot be imported without Playwright.
SEARCHED_FOLDERS = ("workspace", "skills", "silt", "snapshots", "set-aside", "tasks")


class Leftovers(NamedTuple):
    """Each of these is a path in the home, or else says how to find the place."""

    deletable: tuple[str, ...] = ()  # These files of the workspace hold the words, or were saved by a step that goes.
    out_of_reach: tuple[str, ...] = ()  # These hold the words or cannot be searched, and are for the owner to change.
    names: frozenset[str] = frozenset()  # These notes have the text in their names.


def find_leftovers(
    home: Home,
    ledger: Ledger,
    plan: ErasurePlan,
    changed_paths: Collection[str],
    unreadable: Collection[str],
    check_wanted: Callable[[], None],
) -> Leftovers:
    """Search the home. A version goes of each file in `changed_paths`, and the `unreadable` ones have not been seen."""
    text = plan.words.text
    search = FileSearch(home, plan.holds, check_wanted)
    if text or plan.words.openings:
        for top in SEARCHED_FOLDERS:
            search.search_folder(top, skips=_is_indexed)
        for path in unreadable:
            if not path.endswith("/"):
                search.search_file(path)

    in_workspace = {path for path in search.holding if path.startswith("workspace/") and make_encodable(path) == path}
    deletable = in_workspace | set(_files_saved(home, ledger, plan))
    out_of_reach = {
        *search.holding - deletable,
        *search.failed,
        # Any note in a folder that cannot be read may have gained the text since it was last seen.
        *(path for path in unreadable if path.endswith("/") and (text or postponed_lines.exist(home))),
        *_repositories_of(home, {*changed_paths, *search.holding}),
        *_old_ledgers(home, ledger, plan),
        *_visits_with_text(ledger, plan),
    }
    names = [path for path in (ledger.files() if text else ()) if note_paths.is_note(path)]
    return Leftovers(
        deletable=tuple(sorted(deletable)),
        out_of_reach=tuple(sorted(map(make_encodable, out_of_reach))),
        names=frozenset(path for path in names if text.is_in(os.path.splitext(path.removeprefix("silt/"))[0])),
    )


def _is_indexed(path: str) -> bool:
    return note_paths.is_note(path) or note_paths.is_snapshot(path)


def _files_saved(home: Home, ledger: Ledger, plan: ErasurePlan) -> Iterator[str]:
    """Yield the files in the workspace that a call which goes has written, or that the browser saved for one."""
    workspace = Path(os.path.realpath(home.workspace))
    for page in seq_pages([seq for seq, kind in plan.gone.items() if kind in ("tool_call", "outcome")]):
        for entry in ledger.get_many(page):
            paths = []
            if isinstance(entry.body, ToolCall) and entry.body.name == WriteTool.facts.name:
                paths = [str(parse_call_arguments(entry.body.arguments).get("path"))]
            elif isinstance(entry.body, Outcome) and entry.body.changed:
                order = ledger.get(entry.cites[0])
                if order and isinstance(order.body, Order) and order.body.action == BROWSER_ACTION:
                    paths = [saved.path for saved in entry.body.changed]
            for path in filter(os.path.isfile, (os.path.join(home.path, path) for path in paths)):
                place = Path(os.path.realpath(path))
                if place.is_relative_to(workspace):
                    yield f"workspace/{place.relative_to(workspace).as_posix()}"


def _repositories_of(home: Home, paths: Collection[str]) -> set[str]:
    """Return the Git repositories that these files lie in, whose histories cannot be searched."""
    folders = {folder for path in paths for folder in Path(path).parents}
    return {f"{folder / '.git'}/" for folder in folders if os.path.isdir(home.path / folder / ".git")}


def _old_ledgers(home: Home, ledger: Ledger, plan: ErasurePlan) -> Iterator[str]:
    """Yield the copies of the ledger that were set aside after something that goes had been written."""
    first = ledger.get(min(plan.gone)) if plan.gone else None
    places = {folder: f"{folder.name}/" for folder in home.path.glob("damaged-*")}
    places[home.former_ledgers] = "`samestream move release`"  # This command deletes what a change of engine has left.
    for place, name in places.items():
        if first and place.exists() and place.stat().st_mtime * 1000 >= first.at:
            yield name


def _visits_with_text(ledger: Ledger, plan: ErasurePlan) -> Iterator[str]:
    """Yield the `visit` entries into which version 0.1.0 copied a manner that holds the text. They cannot be erased."""
    for seq, body in erasure_queries.bodies_of_kind(ledger, "visit") if plan.words.text else ():
        if isinstance(body, Visit) and plan.words.text.is_in(body.contract.manner):
            yield f"#{seq}"
