"""This module follows the links from each message to its parent. Each reader decides which branch it imports."""

from collections.abc import Mapping


def path_to(parents: Mapping[str, str | None], leaf: str | None) -> list[str]:
    """Return the ids from the root to that leaf. A missing parent or a loop, as in a damaged export, ends the path."""
    path = []
    seen = set()
    node = leaf
    while node is not None and node in parents and node not in seen:
        path.append(node)
        seen.add(node)
        node = parents[node]
    return path[::-1]


def latest_branch_ids(parents: Mapping[str, str | None]) -> set[str]:
    """Return the ids on the branch that was written last in each tree. `parents` must be in the order of writing."""
    root_by_node: dict[str, str] = {}
    last_node_by_root: dict[str, str] = {}
    for node, parent in parents.items():
        root = root_by_node.get(parent or "", node)
        root_by_node[node] = root
        last_node_by_root[root] = node

    nodes: set[str] = set()
    for leaf in last_node_by_root.values():
        nodes.update(path_to(parents, leaf))
    return nodes
