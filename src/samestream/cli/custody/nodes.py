"""This module holds `samestream nodes`, which shows who holds the lease, and makes this machine a standby."""

from samestream.cli.terminal.connection import call_resident
from samestream.cli.terminal.options import group_with_default, json_option, yes_option
from samestream.cli.terminal.output import join_facts, paint, print_item, print_notice, sanitize
from samestream.core.api.custody import BackupInfo, NodeInfo, NodesOverview
from samestream.home.folder import Home
from samestream.i18n import format_local_time, tell

nodes = group_with_default("nodes", "The nodes, the lease, the backups and the moves.", default="show")


@nodes.command()
@json_option
def show(as_json: bool) -> None:
    """Show them."""
    overview = call_resident("GET", "/v1/nodes", NodesOverview)
    print_item(overview, _print_overview, as_json=as_json)


@nodes.command()
@yes_option
def join(yes: bool) -> None:
    """Make this paired machine a standby for the database that its config names. It is given the persona's key."""
    from samestream.cli.custody.nodes_join import become_standby

    become_standby(Home(), yes=yes)


def _print_overview(overview: NodesOverview) -> None:
    """Print the ledger's state, then the nodes, the moves and recoveries, the backups, and any problems."""
    version = overview.state_version
    heading = tell(
        "node.heading", engine=overview.engine, state=overview.state, generation=version.generation, seq=version.seq
    )
    print(heading)
    for node in overview.nodes:
        print(paint(node.name, "cyan"), sanitize(join_facts(node.address, _describe_state(node))))
    for event in overview.events:
        print(paint(f"#{event.seq} {format_local_time(event.at)} {event.kind} {event.text}"))
    for backup in overview.backups:
        megabytes = backup.bytes / 1e6
        print(paint(f"{format_local_time(backup.at)} {megabytes:,.1f} MB {backup.path}"), _describe_backup(backup))
    if overview.spare_seq is not None:
        print(tell("spare.upto", seq=overview.spare_seq))
    if not overview.backup_folder:
        print(tell("backup.needed"))
    for problem in (overview.problem, overview.backup_problem, overview.spare_problem):
        if problem:
            print_notice(problem, colour="yellow")


def _describe_backup(backup: BackupInfo) -> str:
    finding = backup.problem or tell(f"backup.is_{backup.state}")
    return sanitize(join_facts(finding, tell("backup.is_outdated") if backup.holds_erased else None))


def _describe_state(node: NodeInfo) -> str | None:
    """Return the node's problem, or else its part in the lease."""
    if node.problem:
        return node.problem
    if node.primary:
        return tell("node.is_primary")
    # If the node that answers does not hold the lease, the overview's own problem says why.
    if node.this:
        return None
    return tell("node.is_standby")
