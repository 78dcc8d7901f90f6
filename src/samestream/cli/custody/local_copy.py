"""This module inspects the copy of the persona that is in this home, and says what a new home still lacks."""

from typing import NamedTuple

from samestream.cli.terminal.output import print_notice
from samestream.client.connection import Connection
from samestream.core.custody.copy_roles import Role
from samestream.core.custody.move_codes import MoveTicket
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


class LocalCopy(NamedTuple):
    """This describes the copy in a home. Both fields are None if the home has no copy, or only part of one."""

    role: Role | None
    ticket: MoveTicket | None  # With this, the copy asks to be handed the persona.


def inspect_local_copy(home: Home) -> LocalCopy:
    """Read the copy's role and ticket from its ledger, without starting a resident."""
    from samestream.custody import ledger_access, move

    if not home.persona_key.exists() or home.arrival_marker.exists():
        return LocalCopy(role=None, ticket=None)
    with ledger_access.open_for_reading(home) as ledger:
        return LocalCopy(ledger_access.role_in(home, ledger), move.ticket_of(ledger, load_config(home.config)))


def announce_arrival(home: Home) -> None:
    """Start the resident after a move, say that the persona lives here, and warn of what is left to set up."""
    with Connection(home) as connection:
        receipt = connection.receipt
        print_notice(tell("move.arrived", persona=receipt.persona_id, generation=receipt.state_version.generation))
    warn_of_missing_settings(home)
    warn_if_unreachable(home)


def warn_of_missing_settings(home: Home) -> None:
    """Warn if the other machine's config could not be used here, and name the secrets that this machine lacks."""
    from samestream.custody import config_merge

    if home.config.with_name("config.old.toml").exists():
        print_notice(tell("move.old_config", home=home.path), colour="yellow")
    missing_secrets = config_merge.missing_secrets(home)
    if missing_secrets:
        print_notice(tell("move.lacking", names=", ".join(missing_secrets), path=home.secrets), colour="yellow")


def warn_if_unreachable(home: Home) -> None:
    if not load_config(home.config).server.is_outward:
        print_notice(tell("move.no_address"))
