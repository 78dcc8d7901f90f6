import click

from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import inert, paint, print_json
from samestream.core.api.common import NameRequest
from samestream.core.api.models import ModelInfo
from samestream.core.text import encodable
from samestream.i18n import tell


@click.command()
@click.argument("name", required=False)
@as_json
def model(name: str | None, as_json: bool) -> None:
    """List the models, or go on with this one. A NAME of auto leaves the choice to the router again."""
    with connected() as connection:
        found = connection.call("GET", "/v1/models", list[ModelInfo])
        if name:
            auto = name.lower() == "auto" and not any(each.name == name for each in found)
            found = connection.call(
                "POST", "/v1/models", list[ModelInfo], NameRequest("" if auto else encodable(name[:200]))
            )
    for each in found:
        if as_json:
            print_json(each)
        else:
            facts = [each.model, tell("route.local" if each.local else "route.cloud"), f"{each.window:,}"]
            why = f" ← {tell(f'route.{each.reason}')}" if each.reason else ""
            print(paint(each.name, "cyan"), inert(" · ".join(facts)) + paint(why, "green"))
