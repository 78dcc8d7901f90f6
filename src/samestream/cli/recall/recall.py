import re

import click

from samestream.cli.terminal.connection import connected
from samestream.cli.terminal.options import as_json
from samestream.cli.terminal.output import _show, inert, paint, speaker
from samestream.core import limits
from samestream.core.api.recall import Hit
from samestream.i18n import local_time


@click.command(context_settings={"ignore_unknown_options": True, "help_option_names": ["--help"]})
@click.argument("query", nargs=-1, required=True)
@click.option("-k", type=click.IntRange(1, limits.HITS), default=10, metavar="N", help="How many hits.")
@click.option("--since", metavar="DAY", help="Only from this day, month or year on.")
@click.option("--until", metavar="DAY", help="Only up to the end of this one.")
@click.option(
    "--around", type=click.IntRange(0, limits.NEIGHBOURS), default=0, metavar="N", help="Messages on each side."
)
@as_json
def recall(query: tuple[str, ...], k: int, since: str | None, until: str | None, around: int, as_json: bool) -> None:
    """Search the notes and the whole history."""
    if len(query) > 1 and (typo := next((word for word in query if re.fullmatch(r"--[a-z-]+", word)), None)):
        raise click.NoSuchOption(typo)
    with connected() as connection:
        hits = connection.recall(" ".join(query), k, since, until, around)
    _show(hits, _print_hit, as_json, "memory.no_hits")


def _print_hit(hit: Hit) -> None:
    for each in (*hit.before, hit, *hit.after):
        source = each.path or f"#{each.seq}" + (f" [{each.source_id}]" if each.source_id else "")
        who = each.speaker if each.source_id else speaker(each.speaker or "")
        print(paint(f"{source} {local_time(each.at)} {who}".rstrip(), "cyan" if each is hit else None))
        print(inert(each.text) if each is hit else paint(each.text))
    print()
