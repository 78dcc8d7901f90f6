from samestream.cli.terminal.output import note
from samestream.client.connection import Connection
from samestream.core.custody.roles import MoveTicket, Role
from samestream.home.config_file import load_config
from samestream.home.folder import Home
from samestream.i18n import tell


def name_what_is_lacking(home: Home) -> None:
    from samestream.custody import foreign_config

    if home.config.with_name("config.old.toml").exists():
        note(tell("move.old_config", home=home.path), colour="yellow")
    if names := foreign_config.lacking(home):
        note(tell("move.lacking", names=", ".join(names), path=home.secrets), colour="yellow")


def _own(home: Home) -> tuple[Role | None, MoveTicket | None]:
    """What this home's whole copy is, if it has one."""
    from samestream.custody import ledger_access
    from samestream.custody import move as custody_move

    if not home.persona_key.exists() or home.arriving.exists():
        return None, None
    with ledger_access.reading(home) as ledger:
        return ledger_access.role_of(ledger), custody_move.ticket_of(ledger, load_config(home.config))


def _arrived(home: Home) -> None:
    with Connection(home) as line:
        note(tell("move.arrived", persona=line.receipt.persona_id, generation=line.receipt.state_version.generation))
    name_what_is_lacking(home)
    if not load_config(home.config).server.is_outward:
        note(tell("move.no_address"))
