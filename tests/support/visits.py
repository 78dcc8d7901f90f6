"""What the tests of contracts and visits share."""

import yaml

SECRET = "My locker code is zq7741xk."
SUMMED = {"topics": ["The fence"], "decisions": ["Paint it green"], "open_threads": ["Buy a brush"], "notes": []}


def snapshots(life):
    """Return the contents of the home's snapshot files, in the order of their paths."""
    return [yaml.safe_load(path.read_text()) for path in sorted((life.path / "snapshots").rglob("*.yaml"))]


def closed(life):
    """Return the text of each entry that closed a visit."""
    return life.texts("closed")
