"""Draws the docs' state diagrams from the tables that the code runs on."""


def diagram(table):
    """Return a table of states and moves as Mermaid text."""
    moves = [f"    {old} --> {new}: {move}" for old, moves in table.items() for move, new in moves.items()]
    return "\n".join(["stateDiagram-v2", *moves])
