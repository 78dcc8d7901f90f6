from samestream.cli.imports.import_steps import _imports, _line
from samestream.cli.terminal.confirmations import agree
from samestream.cli.terminal.output import inert, print_diff
from samestream.client.connection import Connection
from samestream.core.api.erasure import ErasureRequest, ErasureResult
from samestream.errors import SamestreamError, error_for
from samestream.home.folder import Home
from samestream.i18n import local_time, tell
from samestream.importers import plan as importers_plan
from samestream.importers.findings import NAMES


def undo(home: Home, seq: int | None, yes: bool) -> None:
    with Connection(home) as connection:
        chosen = [each for each in _imports(connection) if seq in (None, each.seq)]
        if not chosen:
            raise error_for("import.no_such" if seq is not None else "import.none", seq=seq)
        last, made = chosen[-1], [each for each in chosen[-1].made if each.sort != "job"]
        if made and home.remote.exists() and not home.has_life:
            raise SamestreamError("remote.there", path=home.remote)

        def erase(go: bool) -> ErasureResult:
            asked = ErasureRequest(True, (last.seq, *last.jobs), confirm=go)
            return connection.call("POST", "/v1/removals", ErasureResult, asked, timeout=None)

        plan, name = erase(False), NAMES.get(last.source, "JSON Lines")
        counts = {"messages": plan.kinds.get("imported", 0), "jobs": len(last.jobs)}
        print(tell("import.undoing", seq=last.seq, name=name, at=local_time(last.at), **counts))
        going = [each for each in made if importers_plan.here(home, each.sort, each.name) == each.digest]
        _line("import.going", [each.name for each in going])
        for path, diff in plan.files.items():
            print(inert(path))
            print_diff(diff)
        agree(yes, "import.ask_undo")
        importers_plan.take_out(home, connection, made)  # first, since the erase takes the list of them too
        erase(True)
        added = [each for each in made if not each.replaced]
        importers_plan.take_out(home, connection, added)  # a note may have had no other change than distilled lines
        print(tell("import.undone"))
        left = [each for each in made if not (each.replaced and each in going)]
        _line("import.stay", [each.name for each in left if importers_plan.here(home, each.sort, each.name)])
