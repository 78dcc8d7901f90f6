"""What the tests of contracts and visits share."""

import yaml

SECRET = "My locker code is zq7741xk."
SUMMED = {"topics": ["The fence"], "decisions": ["Paint it green"], "open_threads": ["Buy a brush"], "notes": []}


def snapshots(life):
    return [yaml.safe_load(path.read_text()) for path in sorted((life.path / "snapshots").rglob("*.yaml"))]


def closed(life):
    return life.texts("closed")
