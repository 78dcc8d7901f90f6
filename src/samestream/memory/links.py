"""This module follows links between the notes on the ledger, and finds those that a move would break.

The search index holds the words of each note's name and text, so only the notes that have a name's words are looked at.
"""

from collections.abc import Callable, Collection, Iterator
from functools import cache, partial

from sqlalchemy import select

from samestream.core.entries import Audience
from samestream.core.memory import links, note_paths, versions
from samestream.core.memory.links import Move, fold_name, name_of
from samestream.core.recall.note_names import aliases_of
from samestream.core.trust import audiences
from samestream.core.trust.audiences import HEARS_EVERYTHING, Reach
from samestream.ledger.recall_index import audience_condition
from samestream.ledger.schema import files
from samestream.ledger.store import Ledger
from samestream.memory.note_lookup import ALL_NOTES, notes_with_words, read_versions

MAX_LINKS_FOLLOWED = 500  # Of a text with more targets than this, only the first are looked up.
ALIAS_KEYS = ("aliases", "alias")  # A note that has an alias has one of these words in its front matter.


def resolve_link(ledger: Ledger, name: str, from_path: str = "", heard_by: Audience | None = None) -> list[str]:
    """Return the notes that a name means in the note at `from_path`, the likeliest first. It may be a whole link.

    Only notes that `heard_by` may hear are found. By default that is the audience of `from_path`'s folder.
    """
    written_links = links.find_links(name) or links.find_links(f"[[{name}]]")
    if not written_links:
        return []
    return _follow(ledger, written_links[0], from_path, heard_by or audiences.of_path(from_path))


def linked_paths(ledger: Ledger, path: str, text: str, heard_by: Audience | None = None) -> dict[str, list[str]]:
    """Return the target of each link in a note's text, with the notes that it means. There may be none."""
    paths_by_target: dict[str, list[str]] = {}
    for link in links.find_links(text):
        if link.target not in paths_by_target and len(paths_by_target) < MAX_LINKS_FOLLOWED:
            paths_by_target[link.target] = _follow(ledger, link, path, heard_by or audiences.of_path(path))
    return paths_by_target


def relinked(
    ledger: Ledger, old_path: str, new_path: str, read: Callable[[str], str | None], also: Collection[str] = ()
) -> dict[str, str]:
    """Return the new text of each note whose links must change when a note is moved, or merged into another.

    Call it before the move. The moved note's own text is under `old_path`. `read` gives a file's present text, or None.
    `also` names the files of which the index knows too little: persona files, and changes that are not committed yet.
    """
    move = Move(old_path, new_path)
    is_merge = read(new_path) is not None
    moved_audience = versions.audience_of(new_path, ledger.version(new_path if is_merge else old_path))

    @cache
    def notes_named(name: str) -> list[str]:
        committed = [path for path in _notes_named(ledger, HEARS_EVERYTHING, name) if path not in also]
        uncommitted = [path for path in also if note_paths.is_note(path) and _is_named(path, name)]
        return committed + [path for path in uncommitted if read(path) is not None]

    def audience_after(path: str) -> Audience:
        return moved_audience if path in move else versions.audience_of(path, ledger.version(path))

    def may_name(path: str, named_path: str) -> bool:
        return audiences.hears(audience_after(path), audience_after(named_path))

    new_texts = {}
    for path in sorted({old_path, *also, *_notes_that_may_link(ledger, move)}):
        text = read(path) or ""
        new_text = links.relink(text, path, move, notes_named, partial(may_name, path))
        if new_text != text:
            new_texts[path] = new_text
    return new_texts


def _follow(ledger: Ledger, link: links.Link, from_path: str, heard_by: Audience) -> list[str]:
    """Return the notes that a link means by their names, or else those that have its target as an alias."""
    named = _notes_named(ledger, heard_by, name_of(link.target))
    paths = links.resolve(link.target, from_path, named, link.is_wiki)
    if paths or not link.is_wiki:
        return paths

    wanted = fold_name(link.target)
    aliased = set()
    for key in ALIAS_KEYS:
        candidates = notes_with_words(ledger, Reach(heard_by, history=False), f"{key} {link.target}")
        for version in read_versions(ledger, candidates.values()):
            if wanted in map(fold_name, aliases_of(versions.text_of(version) or "")):
                aliased.add(versions.path_of(version))
    return sorted(aliased)


def _notes_named(ledger: Ledger, heard_by: Audience, name: str) -> list[str]:
    has_name = files.c.name == note_paths.file_name_key(f"{name}.md")
    query = select(files.c.path).where(has_name, files.c.present, audience_condition(heard_by, files.c.audience))
    with ledger.database.reading() as connection:
        return [path for path in connection.scalars(query) if note_paths.is_note(path) and _is_named(path, name)]


def _is_named(path: str, name: str) -> bool:
    return fold_name(name_of(path)) == fold_name(name)


def _notes_that_may_link(ledger: Ledger, move: Move) -> Iterator[str]:
    """Yield the notes with a link to either name. The moved note may attract a link that means its new namesake."""
    spellings = {spelling for path in move for spelling in links.spellings_of(name_of(path))}
    candidates: dict[str, int] = {}
    for spelling in spellings:
        candidates |= notes_with_words(ledger, ALL_NOTES, spelling)

    link_pattern = links.pattern_for_links_to(spellings)
    for version in read_versions(ledger, candidates.values()):
        if link_pattern.search(fold_name(versions.text_of(version) or "")):
            yield versions.path_of(version)
