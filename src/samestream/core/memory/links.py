"""Links between notes: finding them in a text, telling which note each means, and keeping them right through a move.

The rules are Obsidian's, with `silt/` as the vault. A link is `[[Name]]`, with an optional folder, `#heading` and
`|shown text`, or a Markdown link to a relative path. Either is an embed after a `!`. Nothing within code is a link.
"""

import posixpath
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable
from functools import cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote

from samestream.core.memory.lineage import LineTrace, Traces
from samestream.core.memory.note_format import line_key
from samestream.core.memory.note_paths import NOTE_SUFFIXES

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

VAULT = "silt"

_LINK = re.compile(
    r"\\[\[`\\]"  # An escaped character begins nothing.
    r"|(?<!`)(?P<ticks>`+)(?!`)(?:[^\n]|\n(?!\s*\n))+?(?<!`)(?P=ticks)(?!`)"  # Code ends within its paragraph.
    r"|\[\[(?P<wiki>[^\[\]|#\n]*?)(?:#[^\[\]|\n]*?)?(?:\\?\|[^\[\]\n]*)?\]\]"  # A table needs "\|" for "|".
    r"|\]\(<(?P<bracketed>[^<>#\n]*)(?:#[^<>\n]*)?>"
    r"|\]\((?P<markdown>(?:[^\s()#]|\([^\s()#]*\))+)(?=[#)]|\s+[\"'])"
    r"|^ {0,3}\[[^\[\]^\n]+\]: +(?P<defined>[^\s#<]+\.(?i:md))(?=[#\s]|$)",
    re.MULTILINE,
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n|\Z)")
_OUTSIDE_ADDRESS = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_ENDS_WIKI_TARGET = re.compile(r"[\[\]|#^]")
_ENDS_MARKDOWN_TARGET = re.compile(r"[\s()<>#%]")


class Link(NamedTuple):
    """One link in a text. It has no heading and no shown text, because a move changes neither."""

    target: str  # This is the name or path, with any percent signs decoded.
    start: int  # The target is written from here to `end`.
    end: int
    is_wiki: bool


class Move(NamedTuple):
    """A note goes to another path. If a note is there already, the two become one."""

    old_path: str
    new_path: str

    def destination_of(self, path: str) -> str:
        return self.new_path if path == self.old_path else path


def find_links(text: str) -> list[Link]:
    """Return the links to other files, in order. Links to a web address or within the same note are left out."""
    if "[" not in text:
        return []
    links = []
    for match in _LINK.finditer(_without_code_blocks(text)):
        form = match.lastgroup
        if not form or form == "ticks":
            continue
        written = match[form].strip()
        is_wiki = form == "wiki"
        if written and (is_wiki or not _OUTSIDE_ADDRESS.match(written)):
            start = text.index(written, match.start(form))
            links.append(Link(written if is_wiki else unquote(written), start, start + len(written), is_wiki))
    return links


def name_of(target: str) -> str:
    """Return the name in a path or a link's target, without its folders and its suffix."""
    file_name = posixpath.basename(target)
    return file_name.rpartition(".")[0] if _has_note_suffix(file_name) else file_name


def fold_name(name: str) -> str:
    """Return the form in which names are compared. macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


def spellings_of(name: str) -> set[str]:
    """Return the ways in which links write a note's name, since programs differ in what they encode."""
    return {name, name.replace(" ", "%20"), _encode(name), quote(name), quote(name, safe="!$&'()*+,;=@")}


def pattern_for_links_to(spellings: Iterable[str]) -> re.Pattern[str]:
    """Return a pattern that a folded text has if it links to one of these names. It is far quicker than parsing."""
    names = "|".join(re.escape(fold_name(spelling)) for spelling in spellings)
    return re.compile(rf"(?:{names})(?:\.md|\.markdown|\.txt|\s*[\]|#)>\"'\\])")


def can_be_linked(path: str, old_path: str) -> bool:
    """Return whether a link can name a note's new path. A name that the note or its folder had already may stay."""
    new_parts = set(path.split("/")) - set(old_path.split("/"))
    return not any(map(_ENDS_WIKI_TARGET.search, new_parts))


def resolve(target: str, from_path: str, paths: Iterable[str], is_wiki: bool = True) -> list[str]:
    """Return those of the paths that a link in the note at `from_path` may mean. Obsidian would open the first.

    A whole path means one note. Otherwise the target is the end of a path, and the nearest notes come first.
    """
    wanted = target if _has_note_suffix(target) else f"{target}.md"
    ordered_paths = sorted(paths, key=lambda path: (not path.endswith(posixpath.basename(wanted)), len(path), path))
    is_relative = _is_plainly_relative(target)

    whole_paths = []
    if is_relative or not (is_wiki or target.startswith("/")):
        whole_paths.append(_join(from_path, wanted))
    if not is_relative:
        whole_paths += [f"{VAULT}/{wanted.lstrip('/')}", wanted.lstrip("/")]
    for whole_path in whole_paths:
        matches = [path for path in ordered_paths if fold_name(path) == fold_name(whole_path)]
        if matches:
            return matches[:1]
    if is_relative or target.startswith("/"):
        return []

    own_folder = posixpath.dirname(from_path) + "/"
    matches = [path for path in ordered_paths if fold_name(path).endswith(fold_name(f"/{wanted}"))]
    return sorted(matches, key=lambda path: not path.startswith(own_folder))


def relink(
    text: str, path: str, move: Move, notes_named: Callable[[str], Collection[str]], may_name: Callable[[str], bool]
) -> str:
    """Return the text of the note at `path`, with links that lead after the move to where they led before it.

    `notes_named` gives the paths of the notes of a name, before the move. `may_name` tells whether a path may be
    written into this note. A link that would have to give one away stays as it is.
    """
    names_in_move = {fold_name(name_of(moved_path)) for moved_path in move}
    for link in reversed(find_links(text)):
        name = name_of(link.target)
        if path != move.old_path and fold_name(name) not in names_in_move:
            continue
        target = _target_after(link, path, move, notes_named, may_name)
        if target != link.target and not (link.is_wiki and _ENDS_WIKI_TARGET.search(target)):
            text = text[: link.start] + (target if link.is_wiki else _encode(target)) + text[link.end :]
    return text


def traces_after_relinking(old_text: str, new_text: str, traces: Traces) -> dict[str, LineTrace]:
    """Return the traces of a relinked text. Each line has the trace of the line that stood in its place."""
    kept = {}
    for old_line, new_line in zip(old_text.splitlines(), new_text.splitlines(), strict=True):
        trace = traces.get(line_key(old_line))
        if trace:
            kept[line_key(new_line)] = trace
    return kept


def _target_after(
    link: Link, path: str, move: Move, notes_named: Callable[[str], Collection[str]], may_name: Callable[[str], bool]
) -> str:
    """Return what a link in the note at `path` must say after the move. It keeps its form where it can."""
    from_path = move.destination_of(path)
    meant_before = resolve(link.target, path, notes_named(name_of(link.target)), link.is_wiki)
    if not meant_before:
        # It may lead to a picture, which is no note. Only a plainly relative path says where that is.
        linked_file = _join(path, link.target)
        has_changed_folder = posixpath.dirname(from_path) != posixpath.dirname(path)
        if _is_plainly_relative(link.target) and has_changed_folder and may_name(linked_file):
            return _relative_path(linked_file, from_path, dotted=True)
        return link.target

    meant = move.destination_of(meant_before[0])
    paths_after = {meant, move.new_path, *map(move.destination_of, notes_named(name_of(meant)))}
    is_renamed = name_of(meant) != name_of(meant_before[0])
    keeps_suffix = _has_note_suffix(link.target) or not meant.endswith(".md")
    written_path = meant if keeps_suffix else meant.removesuffix(".md")
    file_name = posixpath.basename(written_path)
    vault_path = written_path.removeprefix(f"{VAULT}/")

    choices = [] if is_renamed else [link.target]
    if not may_name(meant):
        # A name that the note had already gives nothing away, without the folder.
        choices += [] if is_renamed else [file_name]
    elif _is_plainly_relative(link.target) or (not link.is_wiki and _is_beside(link.target, path, meant_before[0])):
        # Other programs follow such a link only by its path, so it must not come to rely on the name alone.
        if not is_renamed and _is_beside(link.target, from_path, meant):
            return link.target
        return _relative_path(written_path, from_path, dotted=link.is_wiki or link.target.startswith("./"))
    elif "/" in link.target:
        choices += [f"/{vault_path}"] if link.target.startswith("/") else [vault_path, f"/{vault_path}"]
    else:
        choices += [file_name, vault_path, f"/{vault_path}"]

    for choice in choices:
        if resolve(choice, from_path, paths_after, link.is_wiki)[:1] == [meant]:
            return choice
    return link.target


def _is_beside(target: str, from_path: str, path: str) -> bool:
    """Return whether the target is the path from the one note's folder to the other note."""
    return fold_name(_join(from_path, target)) in (fold_name(path), fold_name(path.removesuffix(".md")))


def _is_plainly_relative(target: str) -> bool:
    return target.startswith(("./", "../"))


def _has_note_suffix(target: str) -> bool:
    return target.lower().endswith(NOTE_SUFFIXES)


def _join(from_path: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(from_path), target))


def _relative_path(path: str, from_path: str, dotted: bool) -> str:
    """Return the way from a note's folder to a path. If it is `dotted`, it begins with "./" or "../"."""
    parts = path.split("/")
    folders = from_path.split("/")[:-1]
    while folders and len(parts) > 1 and folders[0] == parts[0]:
        del folders[0], parts[0]
    first_parts = [".."] * len(folders) or (["."] if dotted else [])
    return "/".join(first_parts + parts)


def _encode(target: str) -> str:
    """Encode only what would end a Markdown link, so that a name in any script stays readable."""
    return _ENDS_MARKDOWN_TARGET.sub(lambda match: quote(match[0]), target)


def _without_code_blocks(text: str) -> str:
    """Return the text with blanks in place of its blocks of code, so that all else keeps its position."""
    lines = _LINE.findall(text)
    for token in _block_parser().parse(text):
        if token.type in ("fence", "code_block") and token.map:
            for number in range(*token.map):
                lines[number] = " " * (len(lines[number]) - 1) + "\n"
    return "".join(lines)


@cache
def _block_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # It is slow to import, and a start of the resident does not need it.

    return MarkdownIt("commonmark").disable("inline")
