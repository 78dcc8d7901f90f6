"""This module makes a paired machine a standby, which takes over the shared database when the lease is free."""

from samestream.cli.custody import node_orders
from samestream.cli.custody.local_copy import warn_if_unreachable, warn_of_missing_settings
from samestream.cli.terminal.output import print_notice
from samestream.cli.terminal.progress import progress_reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest, StandbyKeys
from samestream.core.identity.handshake import StateVersion
from samestream.custody import config_merge, ledger_access, restore
from samestream.custody.progress import progress_meter
from samestream.errors import MoveError, NodeError, UnapprovedError
from samestream.home.config_file import load_config
from samestream.home.disk import explain_file_errors, write
from samestream.home.folder import Home
from samestream.i18n import tell
from samestream.ledger import audit
from samestream.ledger.store import Ledger


def become_standby(home: Home, *, yes: bool) -> None:
    """Check the database, fetch the persona's key and config, and start a resident here.

    A home that is a standby already only fetches the key again, as it must after `rotate-key`.
    """
    config = load_config(home.config)
    database_url = config.ledger.url
    is_standby = home.ledger_url_file.exists() and home.persona_key.exists()
    if not database_url or not (home.remote_addresses.exists() or is_standby):
        raise NodeError("node.how_to_join")
    if home.arrival_marker.exists():
        raise MoveError("move.unfinished")
    if not is_standby:
        restore.require_vacant(home)

    with Connection(home) as connection, Ledger(ledger_access.open_database(home, database_url)) as ledger:
        _check_ledger(ledger, connection.receipt.state_version)
        keys = _fetch_keys(connection, config.server.node, yes=yes)

    launch.stop(home)
    with home.locked(), explain_file_errors(home.path):
        if not is_standby:
            config_merge.merge_into_home(home, keys.config)
        ledger_access.record_place(home, database_url)
        write(home.persona_key, keys.persona_key)
        home.remote_addresses.unlink(missing_ok=True)
    launch.find(home, start=True)

    print_notice(tell("node.joined"))
    warn_of_missing_settings(home)
    warn_if_unreachable(home)


def _check_ledger(ledger: Ledger, signed_version: StateVersion) -> None:
    """Raise unless this ledger holds the entry that the persona has signed for, and its whole chain is sound."""
    if not ledger.head.seq or ledger.hash_at(signed_version.seq) != signed_version.hash:
        raise NodeError("node.other_database", path=ledger.database.name)
    first_seq = 1
    with progress_reporter() as report:
        audit.verify_tail(ledger, first_seq, progress_meter(report, "backup.checking", ledger.head.seq))


def _fetch_keys(connection: Connection, node_name: str, *, yes: bool) -> StandbyKeys:
    """Ask for the persona's key. That needs an approved order, which an earlier run may have left."""
    try:
        return connection.call("POST", "/v1/nodes/key", StandbyKeys)
    except UnapprovedError:
        # No order has been approved yet, and the second request raises any refusal that remains.
        node_orders.carry_out(connection, NodeOrderRequest("standby", node_name), yes=yes)
        return connection.call("POST", "/v1/nodes/key", StandbyKeys)
