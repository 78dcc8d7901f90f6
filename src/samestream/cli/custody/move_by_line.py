import secrets

from samestream.cli.custody import node_orders
from samestream.cli.custody.local_copy import _arrived, _own
from samestream.cli.terminal.output import note
from samestream.cli.terminal.progress import reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest, NodesOverview, SnapshotRequest
from samestream.core.api.events import ProgressEvent
from samestream.core.custody.roles import HandoverSlip
from samestream.errors import BackupTruncatedError, MoveError, SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explained
from samestream.home.folder import Home
from samestream.i18n import tell

PACKED = 150  # about how many bytes an entry takes in a snapshot


def _fetch(home: Home, yes: bool) -> None:
    from samestream.custody import move as custody_move
    from samestream.custody import restore

    part, ticket = _own(home)
    if part == "primary":  # only the last step was left
        home.remote.unlink()
        return _arrived(home)
    if part != "arriving":
        restore.demand_vacant(home)
    launch.stop(home)
    with Connection(home, stay=True) as line:
        if not (there := line.call("GET", "/v1/nodes", NodesOverview)).moving_here:
            if there.problem:
                raise SamestreamError("notice.plain", why=there.problem)
            node_orders.approve(line, NodeOrderRequest("move", load_config(home.config).server.node), yes)
            there = line.call("GET", "/v1/nodes", NodesOverview)
        if there.role == "leaving" and not (ticket and there.state_version.hash.startswith(ticket.head)):
            if ticket:  # of a move that was called off
                custody_move.release(home)
            _download(home, line, there.state_version.seq)
            ticket = _own(home)[1]
        if not ticket:
            raise MoveError("move.copy_gone")
        slip = line.call("POST", "/v1/move/handover", HandoverSlip, ticket)
    custody_move.finish(home, slip)
    _arrived(home)


def _download(home: Home, line: Connection, entries: int) -> None:
    from samestream.custody import restore

    passphrase, path = secrets.token_hex(32), home.fetched
    try:
        with reporter() as report:

            def on_size(size: int) -> None:
                report(ProgressEvent(tell("move.fetching"), size, max(entries * PACKED, size + 1)))

            with explained(path), path.open("wb") as file:
                line.download("/v1/move/snapshot", SnapshotRequest(passphrase), file, on_size)
                report(ProgressEvent(tell("move.fetching"), file.tell(), file.tell() or 1))
            restore.arrive(home, path, passphrase, report, moving=True)
    except SamestreamError as error:
        note(tell("node.leaving"), colour="yellow")
        if isinstance(error, BackupTruncatedError):
            why = line.call("GET", "/v1/nodes", NodesOverview).backup_problem
            if why:
                raise MoveError("move.no_snapshot", why=why) from error
        raise
    finally:
        path.unlink(missing_ok=True)
