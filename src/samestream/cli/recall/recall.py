"""This module holds `samestream recall`, which searches the notes and the history."""

import re
from collections.abc import Sequence

import click

from samestream.cli.terminal.connection import connect
from samestream.cli.terminal.options import FREE_TEXT_SETTINGS, json_option
from samestream.cli.terminal.output import paint, print_items, print_notice, sanitize, speaker_name
from samestream.core.api.recall import Hit
from samestream.core.api.status import Status
from samestream.core.recall.search_limits import MAX_HIT_NEIGHBOURS, MAX_RECALL_HITS
from samestream.i18n import format_local_time, tell


@click.command(context_settings=FREE_TEXT_SETTINGS)
@click.argument("query", nargs=-1, required=True)
@click.option("--also", multiple=True, metavar="WORDS", help="Another wording, in any language. Can be repeated.")
@click.option("-k", type=click.IntRange(1, MAX_RECALL_HITS), default=10, metavar="N", help="How many hits.")
@click.option("--since", metavar="DAY", help="Only from this day, month or year on.")
@click.option("--until", metavar="DAY", help="Only up to the end of this one.")
@click.option(
    "--around", type=click.IntRange(0, MAX_HIT_NEIGHBOURS), default=0, metavar="N", help="Messages on each side."
)
@json_option
def recall(
    query: tuple[str, ...],
    also: tuple[str, ...],
    k: int,
    since: str | None,
    until: str | None,
    around: int,
    as_json: bool,
) -> None:
    """Search the notes and the whole history."""
    _reject_misspelt_option(query)
    with connect() as connection:
        hits = connection.recall(" ".join(query), k, since, until, around, also)
        unindexed_count = connection.call("GET", "/v1/status", Status).indexing
    print_items(hits, _print_hit, as_json=as_json, if_empty="memory.no_hits")
    if unindexed_count:
        print_notice(tell("notice.unindexed", count=unindexed_count), colour="yellow")


def _reject_misspelt_option(words: Sequence[str]) -> None:
    """Refuse a word such as --sinse, which would be searched for. A query of that one word is taken as meant."""
    if len(words) == 1:
        return
    for word in words:
        if re.fullmatch(r"--[a-z-]+", word):
            raise click.NoSuchOption(word)


def _print_hit(hit: Hit) -> None:
    """Print a hit between its neighbours, which are dimmed."""
    for neighbour in hit.before:
        _print_neighbour(neighbour)
    print(paint(_heading(hit), "cyan"))
    print(sanitize(hit.text))
    _print_corrections(hit)
    for neighbour in hit.after:
        _print_neighbour(neighbour)
    print()


def _print_neighbour(neighbour: Hit) -> None:
    print(paint(_heading(neighbour)))
    print(paint(neighbour.text))
    _print_corrections(neighbour)


def _print_corrections(hit: Hit) -> None:
    for correction in hit.corrected:
        code = "memory.since_deleted" if correction.deleted else "memory.since_corrected"
        print(paint(tell(code, when=format_local_time(correction.at), path=correction.path), "yellow"))


def _heading(hit: Hit) -> str:
    """Return the line that says where a hit is, when it was written, and by whom."""
    # Only an imported message has a source id. Its speaker is a name from that source, and is not translated.
    if hit.source_id:
        place = hit.path or f"#{hit.seq} [{hit.source_id}]"
        speaker = hit.speaker
    else:
        place = hit.path or f"#{hit.seq}"
        speaker = speaker_name(hit.speaker or "")
    return f"{place} {format_local_time(hit.at)} {speaker}".rstrip()
