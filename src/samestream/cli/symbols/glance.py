import click

from samestream.cli.terminal.connection import chat_line, connected
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, note, print_json
from samestream.client.connection import Connection
from samestream.core.api.symbols import GlanceToken
from samestream.core.symbols.record import Glance
from samestream.errors import ResidentStoppedError
from samestream.home.folder import Home
from samestream.i18n import tell


@click.command()
@click.option("--token", is_flag=True, help="Make a token that opens the glance alone. `devices revoke` ends it.")
@as_json
def glance(token: bool, as_json: bool) -> None:
    """Print the latest symbol of one to three characters, for a watch face or a status bar. It starts nothing."""
    if token:
        with connected() as connection:
            made = connection.call("POST", "/v1/glance/tokens", GlanceToken)
        note(tell("symbol.token", address=made.address))
        return print_json(made) if as_json else print(made.token)
    try:
        with connected() if chat_line.get() else Connection(Home(), start=False) as connection:
            found = connection.call("GET", "/v1/glance", Glance)
    except ResidentStoppedError:
        from samestream.resident import offline_views

        found = offline_views.glance(Home())
    print_json(found) if as_json else print(inert(found.glyph or ""))
