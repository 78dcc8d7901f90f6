"""This module keeps the owner's hand edits that cannot become part of the persona, where no model reads them."""

import shutil
from itertools import chain, count

from samestream.home.disk import explain_file_errors
from samestream.home.folder import Home


def set_aside(home: Home, name: str) -> None:
    """Move the home's file of this name into `set-aside/`. An earlier one of the same name stays."""
    target = home.set_aside / name
    numbered = (target.with_stem(f"{target.stem} ({number})") for number in count(2))
    with explain_file_errors(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        free_path = next(path for path in chain([target], numbered) if not path.exists())
        shutil.move(home.path / name, free_path)


def has_files(home: Home) -> bool:
    return any(path.is_file() for path in home.set_aside.rglob("*"))
