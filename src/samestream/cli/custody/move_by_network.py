"""This module moves the persona to this machine, over the connection to the machine that it is paired with."""

import secrets
from collections.abc import Callable

from samestream.cli.custody import node_orders
from samestream.cli.custody.local_copy import announce_arrival, inspect_local_copy
from samestream.cli.terminal.output import print_notice
from samestream.cli.terminal.progress import progress_reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest, NodesOverview, SnapshotRequest
from samestream.core.api.events import ProgressEvent
from samestream.core.custody.move_codes import HandoverSlip
from samestream.custody import move, restore
from samestream.custody.move_release import release_home
from samestream.errors import BackupTruncatedError, MoveError, SamestreamError
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home
from samestream.i18n import tell

# A snapshot's size is not known until it ends, so the progress bar goes by this estimate.
SNAPSHOT_BYTES_PER_ENTRY = 150
PASSPHRASE_BYTES = 32


def fetch_persona(home: Home, *, yes: bool) -> None:
    """Freeze the old node, copy the persona, and have it handed over. Skip the steps that an earlier run has done."""
    role, ticket = inspect_local_copy(home)
    if role == "primary":
        # An earlier run was cut off after the persona had become this home's.
        home.remote_addresses.unlink()
        announce_arrival(home)
        return
    if role != "arriving":
        restore.require_vacant(home)
    launch.stop(home)

    # The connection must stay with the old node, even once that points its callers to this one.
    with Connection(home, stay=True) as connection:
        old_node = _freeze_old_node(home, connection, yes=yes)
        has_current_copy = ticket is not None and old_node.state_version.hash.startswith(ticket.head)
        if old_node.role == "leaving" and not has_current_copy:
            if ticket:
                # The copy that is here was made for a move that was called off.
                release_home(home)
            _copy_persona(home, connection, entry_count=old_node.state_version.seq)
            ticket = inspect_local_copy(home).ticket
        if not ticket:
            raise MoveError("move.copy_gone")
        slip = connection.call("POST", "/v1/move/handover", HandoverSlip, ticket)

    move.finish(home, slip)
    announce_arrival(home)


def _freeze_old_node(home: Home, connection: Connection, *, yes: bool) -> NodesOverview:
    """Begin the move to this machine unless it has begun, and return the old node's state."""
    old_node = connection.call("GET", "/v1/nodes", NodesOverview)
    if old_node.moving_here:
        return old_node
    if old_node.problem:
        raise SamestreamError("notice.plain", why=old_node.problem)
    node_name = load_config(home.config).server.node
    node_orders.carry_out(connection, NodeOrderRequest("move", node_name), yes=yes)
    return connection.call("GET", "/v1/nodes", NodesOverview)


def _copy_persona(home: Home, connection: Connection, *, entry_count: int) -> None:
    """Download a snapshot and restore it in this home. Its passphrase is random, and is used only this once."""
    passphrase = secrets.token_hex(PASSPHRASE_BYTES)
    try:
        with progress_reporter() as report:
            _download_snapshot(home, connection, passphrase, entry_count * SNAPSHOT_BYTES_PER_ENTRY, report)
            restore.restore_home(home, home.move_snapshot, passphrase, report, moving=True)
    except SamestreamError as error:
        # The owner must know that the persona is still frozen.
        print_notice(tell("node.leaving"), colour="yellow")
        if isinstance(error, BackupTruncatedError):
            # If the old node fails while it writes the snapshot, the stream just ends. It keeps the cause.
            cause = connection.call("GET", "/v1/nodes", NodesOverview).backup_problem
            if cause:
                raise MoveError("move.no_snapshot", why=cause) from error
        raise
    finally:
        home.move_snapshot.unlink(missing_ok=True)


def _download_snapshot(
    home: Home, connection: Connection, passphrase: str, estimated_bytes: int, report: Callable[[ProgressEvent], None]
) -> None:
    """Write the old node's snapshot to `home.move_snapshot`, and report the progress."""
    label = tell("move.fetching")

    def report_size(size: int) -> None:
        # The bar must not be full before the end, even if the estimate was too low.
        report(ProgressEvent(label, done=size, total=max(estimated_bytes, size + 1)))

    with explain_file_errors(home.move_snapshot), home.move_snapshot.open("wb") as file:
        connection.download("/v1/move/snapshot", SnapshotRequest(passphrase), file, report_size)
        final_size = file.tell()
        report(ProgressEvent(label, done=final_size, total=max(final_size, 1)))
