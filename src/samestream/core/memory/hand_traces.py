"""The traces of the versions that the owner makes. A line that they cut and paste keeps what it rests on."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from samestream.core.entries import Entry, EntryDraft, MemoryCommit
from samestream.core.memory import note_paths
from samestream.core.memory.lineage import LineTrace, next_traces, pack_traces, traces_of
from samestream.core.memory.note_format import claim_lines, line_keys
from samestream.core.memory.versions import text_of

# An editor may save the cut before the paste, so a pasted line is sought among this many of the latest versions.
RECENT_VERSIONS_SEARCHED = 10


def with_traces(
    drafts: Sequence[EntryDraft], first_seq: int, recent: Sequence[Entry], get: Callable[[int], Entry | None]
) -> list[EntryDraft]:
    """Return the drafts of one commit, with traces for each version that is not the agent's and has none yet.

    The first draft will get `first_seq`. `recent` has the latest versions of any file.
    """
    untraced = {
        position: draft.body
        for position, draft in enumerate(drafts)
        if isinstance(draft.body, MemoryCommit) and draft.actor != "agent" and _lacks_traces(draft.body)
    }
    if not untraced:
        return list(drafts)
    bases = {position: _base_of(drafts[position].cites, get) for position in untraced}

    cut: dict[str, LineTrace] = {}
    for version in recent:
        # A version that tells the model nothing is the work of a forget, and its lines were not cut.
        if version.actor == "owner" and isinstance(version.body, MemoryCommit) and version.body.delta:
            cut |= _cut_lines(_base_of(version.cites, get), version.body.text, get)
    for position, body in untraced.items():
        cut |= _cut_lines(bases[position], body.text, get)

    traced = list(drafts)
    for position, body in untraced.items():
        base = bases[position]
        pasted = {key: cut[key] for key in line_keys(body.text) if key in cut} if cut else {}
        if body.text is not None and (base or pasted):
            is_owners = drafts[position].actor == "owner"
            own = LineTrace(frozenset([first_seq + position]), by_hand=True) if is_owners else LineTrace()
            traces = next_traces({**pasted, **traces_of(base, get)}, body.text, own)
            traced[position] = replace(drafts[position], body=replace(body, traces=pack_traces(body.text, traces)))
    return traced


def _lacks_traces(version: MemoryCommit) -> bool:
    return version.traces is None and not note_paths.is_snapshot(version.path)


def _base_of(cites: Sequence[int], get: Callable[[int], Entry | None]) -> Entry | None:
    cited = get(cites[-1]) if cites else None
    return cited if cited and cited.kind == "memory_commit" else None


def _cut_lines(base: Entry | None, text: str | None, get: Callable[[int], Entry | None]) -> dict[str, LineTrace]:
    """Return the lines that a new text lacks. A heading is left out, since many notes have the same ones."""
    keys = set(claim_lines(text_of(base) or "")).difference(line_keys(text)) if base else set()
    return {key: trace for key, trace in traces_of(base, get).items() if key in keys} if keys else {}
