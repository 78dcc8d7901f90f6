"""A fact, its correction, and a builder of corrections that stand."""

from samestream.core.entries import Correction
from samestream.core.memory.outdated import old_words_of, wordings_in
from samestream.core.memory.standing_corrections import StandingCorrection
from support.entry_builders import entry

LEEDS = "My sister Ottoline lives in Leeds."
YORK = "My sister Ottoline lives in York."


def standing(seq, old=LEEDS, new=YORK, *, sources=(), file=None, path="silt/sister.md", actor="owner", cites=()):
    """Make a correction that stands. Its file has the text `file`, or else only the new line."""
    body = Correction(path, old, new, tuple(sources))
    text = new if file is None else file
    correction = entry(seq, body, actor=actor, cites=[*sources, *cites])
    return StandingCorrection(correction, old_words_of(body), frozenset(sources), path, not text, wordings_in(text))
