from collections.abc import Callable
from typing import Any, TypeVar

import click

from samestream.cli.terminal.connection import call
from samestream.cli.terminal.options import SEQ, as_json, group_of
from samestream.cli.terminal.output import note, print_json
from samestream.i18n import tell

T = TypeVar("T")


number = click.argument("seq", type=SEQ, metavar="NUMBER")


def _call(method: str, path: str, kind: type[T], body: object = None) -> T:
    return call(method, f"/v1/{path}", kind, body, timeout=None)


def _listing(name: str, summary: str, path: str, kind: Any, show: Callable[[Any], None]) -> click.Group:
    """A group that lists its things when it has no command, or the command `list`."""

    def list_(as_json: bool) -> None:
        for each in (found := _call("GET", path, kind)):
            (print_json if as_json else show)(each)
        if not found and not as_json:
            note(tell(f"work.no_{name}"))

    group = group_of(name, summary)
    group.command("list", help="List them.")(as_json(list_))
    return group
