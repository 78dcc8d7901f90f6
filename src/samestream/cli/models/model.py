"""This module holds `samestream model`, which lists the configured models and switches between them."""

from collections.abc import Sequence

import click

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import json_option
from samestream.cli.terminal.output import paint, print_items, sanitize
from samestream.core.api.common import NameRequest
from samestream.core.api.models import ModelInfo
from samestream.core.text import make_encodable
from samestream.i18n import tell

MAX_MODEL_NAME_CHARS = 200


@click.command()
@click.argument("name", required=False)
@json_option
def model(name: str | None, as_json: bool) -> None:
    """List the models, or go on with this one. A NAME of auto leaves the choice to the router again."""
    with connect() as connection:
        models = connection.call("GET", "/v1/models", list[ModelInfo])
        if name:
            # An empty name leaves the choice to the router.
            choice = "" if _means_router(name, models) else make_encodable(name[:MAX_MODEL_NAME_CHARS])
            models = connection.call("POST", "/v1/models", list[ModelInfo], NameRequest(choice))
    print_items(models, _print_model, as_json=as_json)


def _means_router(name: str, models: Sequence[ModelInfo]) -> bool:
    """Return whether the name is "auto", and the owner has not given that name to a model."""
    return name.lower() == "auto" and all(info.name != name for info in models)


def _print_model(info: ModelInfo) -> None:
    """Print a model's line. The model that gets the next message is marked with the reason for that."""
    location = tell("route.local" if info.local else "route.cloud")
    facts = f"{info.model} · {location} · {info.window:,}"
    marker = f" ← {tell(f'route.{info.reason}')}" if info.reason else ""
    print(paint(info.name, "cyan"), sanitize(facts) + paint(marker, "green"))
