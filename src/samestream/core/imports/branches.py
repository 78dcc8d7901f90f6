"""Conversations that branch where a message was edited or an answer asked for again."""

from collections.abc import Mapping


def branch(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """From the root to that leaf."""
    found: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in found:
        found[leaf], leaf = None, parents[leaf]
    return list(found)[::-1]


def living(parents: Mapping[str, str | None]) -> set[str]:
    """Of nodes in the order of their writing, the branch that was written last in each tree."""
    roots: dict[str, str] = {}
    for node, parent in parents.items():
        roots[node] = roots.get(parent or "", node)
    return {node for leaf in {root: node for node, root in roots.items()}.values() for node in branch(parents, leaf)}
