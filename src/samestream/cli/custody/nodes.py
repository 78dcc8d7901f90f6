"""`nodes`: who holds the lease, and making this machine a standby."""

from samestream.cli.custody import node_orders
from samestream.cli.custody.local_copy import name_what_is_lacking
from samestream.cli.terminal import confirmations
from samestream.cli.terminal.connection import call
from samestream.cli.terminal.options import as_json, group_of
from samestream.cli.terminal.output import inert, note, paint, print_json
from samestream.cli.terminal.progress import reporter
from samestream.client import launch
from samestream.client.connection import Connection
from samestream.core.api.custody import NodeOrderRequest, NodesOverview, StandbyKeys
from samestream.errors import MoveError, NodeError, UnapprovedError
from samestream.home.config_file import load_config
from samestream.home.disk import explained, write
from samestream.home.folder import Home
from samestream.i18n import local_time, tell

nodes = group_of("nodes", "The nodes, the lease, the backups and the moves.", "show")


@nodes.command()
@as_json
def show(as_json: bool) -> None:
    """Show them."""
    found = call("GET", "/v1/nodes", NodesOverview)
    if as_json:
        return print_json(found)
    version = found.state_version
    print(tell("node.heading", engine=found.engine, state=found.state, generation=version.generation, seq=version.seq))
    for each in found.nodes:
        role = tell("node.is_primary") if each.primary else None if each.this else tell("node.is_standby")
        print(paint(each.name, "cyan"), inert(" · ".join(filter(None, [each.address, each.problem or role]))))
    for event in found.events:
        print(paint(f"#{event.seq} {local_time(event.at)} {event.kind} {event.text}"))
    for kept in found.backups:
        print(paint(f"{local_time(kept.at)} {kept.bytes / 1e6:,.1f} MB {kept.path}"))
    for problem in filter(None, [found.problem, found.backup_problem]):
        note(problem, colour="yellow")


@nodes.command()
@confirmations.yes
def join(yes: bool) -> None:
    """Make this paired machine a standby for the database that its config names. It is given the persona's key."""
    from samestream.custody import foreign_config, ledger_access, restore
    from samestream.custody.progress import meter
    from samestream.ledger import audit
    from samestream.ledger.store import Ledger

    config, renewing = load_config((home := Home()).config), home.place.exists() and home.persona_key.exists()
    if not config.ledger.url or not (home.remote.exists() or renewing):
        raise NodeError("node.how_to_join")
    if home.arriving.exists():
        raise MoveError("move.unfinished")
    if not renewing:
        restore.demand_vacant(home)
    with Connection(home) as line, Ledger(ledger_access.database(home, config.ledger.url)) as ledger:
        if not ledger.head.seq or ledger.hash_at(line.receipt.state_version.seq) != line.receipt.state_version.hash:
            raise NodeError("node.other_database", path=ledger.database.name)
        with reporter() as report:
            audit.verify_tail(ledger, 1, meter(report, "backup.checking", ledger.head.seq))
        try:
            given = line.call("POST", "/v1/nodes/key", StandbyKeys)
        except UnapprovedError:
            node_orders.approve(line, NodeOrderRequest("standby", config.server.node), yes)
            given = line.call("POST", "/v1/nodes/key", StandbyKeys)
    launch.stop(home)
    with home.locked(), explained(home.path):
        if not renewing:
            foreign_config.take_over(home, given.config)
        ledger_access.record(home, config.ledger.url)
        write(home.persona_key, given.persona_key)
        home.remote.unlink(missing_ok=True)
    launch.find(home, start=True)
    note(tell("node.joined"))
    name_what_is_lacking(home)
    if not load_config(home.config).server.is_outward:
        note(tell("move.no_address"))
