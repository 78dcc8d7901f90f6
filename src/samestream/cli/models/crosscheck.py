import click

from samestream.cli.terminal.connection import connected, interruptible
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, note, print_json
from samestream.core.api.common import NameRequest
from samestream.core.api.models import CrossCheckResult
from samestream.core.text import encodable
from samestream.i18n import tell


@click.command()
@click.argument("name", metavar="[MODEL]", default="")
@as_json
def crosscheck(name: str, as_json: bool) -> None:
    """Have another model answer your last message too."""
    with connected() as connection, interruptible(connection):
        found = connection.call(
            "POST", "/v1/crosscheck", CrossCheckResult, NameRequest(encodable(name[:200])), timeout=None
        )
    if as_json:
        return print_json(found)
    note(tell("route.checked", model=found.model, reply=found.reply))
    print(inert(found.text))
