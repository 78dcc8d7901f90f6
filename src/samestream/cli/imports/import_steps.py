import os
import shlex
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

import click
import msgspec

from samestream.cli.terminal.confirmations import agree
from samestream.cli.terminal.output import inert, note
from samestream.cli.terminal.progress import reporter
from samestream.client.connection import Connection
from samestream.core import limits
from samestream.core.api.events import ProgressEvent
from samestream.core.api.imports import PLAIN, ImportRecord, ImportRequest, ImportResult
from samestream.core.entries import Made
from samestream.core.imports import changes
from samestream.core.memory.persona_files import PERSONA_FILES
from samestream.core.text import encodable
from samestream.errors import SamestreamError
from samestream.home.config import ModelConfig
from samestream.home.config_file import load_config
from samestream.home.disk import explained
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.importers import jsonl, source_files, sources
from samestream.importers import plan as importers_plan
from samestream.importers.findings import NAMES, Findings
from samestream.importers.spool import Spool

LISTED = 8  # names on one line


def bring_in(home: Home, path: str, yes: bool = False, secrets: bool = False) -> None:
    home.prepare()
    given = Path(os.path.expanduser(path))
    with explained(home.address.parent), tempfile.TemporaryFile(dir=home.address.parent) as file:
        spool = Spool(file)
        if path == "-" or sources.is_plain(given):
            _check_plain(spool, path, given)
            with Connection(home) as connection:
                _send(connection, spool, PLAIN, 0)
            return
        channels = load_config(home.config).channels.configured
        with sources.opened(given, {name: {str(c.owner)} for name, c in channels.items() if c.owner}) as found:
            for count in spool.fill(found.messages, by_date=True):
                if not count % 50_000:
                    note(tell("import.read", count=count))
        with Connection(home) as connection:
            with source_files.explaining(given):
                plan = importers_plan.planned(home, found, changes.latest(_imports(connection)))
            _show(found, spool, plan)
            agree(yes, "import.ask")
            _ask(home, found, plan, yes, secrets)
            _move_in(home, connection, found, spool, plan)


def offer(home: Home) -> None:
    for name, path in sources.usual_homes().items():
        if click.confirm(inert(tell("setup.offer", name=NAMES[name], path=path))):
            try:
                bring_in(home, str(path))
            except SamestreamError as error:
                note(str(error))


def _check_plain(spool: Spool, path: str, given: Path) -> None:
    try:
        with (
            open(
                sys.stdin.fileno() if path == "-" else given,
                encoding="utf-8-sig",
                errors="surrogateescape",
                closefd=path != "-",
            ) as file,
            reporter() as report,
        ):
            size = given.stat().st_size if path != "-" else 0
            for _ in spool.fill(jsonl.read(file, path), by_date=False):
                if size > 5 * limits.MESSAGE_BYTES:
                    report(
                        ProgressEvent(tell("import.checking"), min(os.lseek(file.fileno(), 0, os.SEEK_CUR), size), size)
                    )
    except OSError as error:
        raise SamestreamError("import.unreadable", path=path, why=error.strerror) from error


def _ask(home: Home, found: Findings, plan: importers_plan.ImportPlan, yes: bool, secrets: bool) -> None:
    for path, text in plan.clashes.items():
        if not yes and click.confirm(tell("import.ask_replace", path=path, name=NAMES[found.source]), err=True):
            plan.files[path] = text
        else:
            plan.files[aside := importers_plan.aside(found, path)] = text
            plan.replaced |= {aside: now} if (now := importers_plan.here(home, "file", aside)) else {}
            note(tell("import.aside", path=path, note=aside))
    names = ", ".join(plan.secrets)
    if names and not (secrets or (not yes and click.confirm(inert(tell("import.ask_secrets", names=names)), err=True))):
        plan.secrets = {}
        note(tell("import.no_secrets", names=names))


def _move_in(
    home: Home, connection: Connection, found: Findings, spool: Spool, plan: importers_plan.ImportPlan
) -> None:
    made: list[Made] = []
    try:
        for each in importers_plan.place(home, connection, plan):
            made.append(each)
    finally:  # what got in can be undone
        first = ImportRequest(source=found.source, jobs=tuple(plan.jobs[: limits.IMPORT_BATCH]), made=tuple(made))
        begun = connection.call("POST", "/v1/imports", ImportResult, first, timeout=None)
    seq = _send(connection, spool, found.source, begun.seq)
    if made or begun.jobs:
        counts = {sort: sum(each.sort == sort for each in made) for sort in ("file", "skill", "config", "secret")}
        print(tell("import.placed", job=begun.jobs, **counts))
    for why in begun.left:
        print(inert(tell("import.job_left", why=why)))
    if seq:
        note(tell("import.next", seq=seq) + f" {tell('import.next_distill')}" * bool(spool.own))


def _show(found: Findings, spool: Spool, plan: importers_plan.ImportPlan) -> None:
    print(tell("import.found", name=NAMES[found.source]))
    if spool.total:
        first, last = (each.date() for each in spool.span)
        print(" ", tell("import.messages", total=spool.total, own=spool.own, first=first, last=last))
    _line("import.outside", found.outside)
    _line("import.persona", [path for path in plan.files if path in PERSONA_FILES])
    _line("import.clashes", list(plan.clashes))
    _line("import.notes", [path for path in plan.files if path not in PERSONA_FILES])
    _line("import.skills", list(plan.skills))
    for name, keys in plan.tables.items():
        values = (shlex.join(value) if isinstance(value, list) else value for value in keys.values())
        print(inert(f"  [{name}] {', '.join(f'{key} = {value}' for key, value in zip(keys, values, strict=True))}"))
    _line("import.secrets", list(plan.secrets))
    _line("import.jobs", [" ".join(job.text.split())[:60] for job in plan.jobs])
    if found.left or spool.total:
        print(tell("import.left"))
    if spool.total:
        print(" ", tell("import.left_always"))
    for why, names in found.left.items():
        _line(f"import.left_{why}", [found.scrub(name) + f" ({n})" * (n > 1) for name, n in names.items()])
    if heard := [path for path in (*plan.files, *plan.clashes) if PERSONA_FILES.get(path) == "shared"]:
        note(tell("import.heard", names=", ".join(heard)), colour="yellow")
    models = {name: msgspec.convert(keys, ModelConfig) for name, keys in plan.tables.items() if "model" in keys}
    if cloud := [name for name, model in models.items() if not model.is_local]:
        note(tell("import.cloud", names=", ".join(cloud)), colour="yellow")
    if any(name.startswith("channels.") for name in plan.tables):
        note(tell("import.one_bot", name=NAMES[found.source]), colour="yellow")


def _send(connection: Connection, spool: Spool, source: str, seq: int) -> int:
    """Gives the import's seq, or 0 if nothing was new."""
    sent = added = 0
    with reporter() as report:
        try:
            for batch in spool.batches():
                step = {"seq": seq, "source": source, "messages": batch}
                taken = connection.call("POST", "/v1/imports", ImportResult, step)
                seq, sent, added = taken.seq, sent + len(batch), added + taken.added
                report(_progress(sent, spool.total))
        except (SamestreamError, KeyboardInterrupt) as error:
            raise SamestreamError("import.cut_off", why=error, sent=sent, total=spool.total) from error
    print(tell("import.done", added=added, there=spool.total - added))
    return seq


def _imports(connection: Connection) -> Iterable[ImportRecord]:
    """A home that cannot be written says so here, before any file is touched."""
    connection.call("POST", "/v1/imports", ImportResult, ImportRequest())
    return connection.call("GET", "/v1/imports", list[ImportRecord])


def _progress(done: int, total: int) -> ProgressEvent:
    return ProgressEvent(tell("import.adding", sent=done, total=total), done * 1000 // total, 1000)


def _line(code: str, names: Sequence[str]) -> None:
    if names:
        listed = ", ".join(names[:LISTED]) + f", … ({len(names):,})" * (len(names) > LISTED)
        print(" ", inert(encodable(tell(code, names=listed))))
