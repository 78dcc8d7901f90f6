"""This module proposes and checks the name under which a pasted key is stored."""

import re
from collections.abc import Container
from itertools import count

from samestream.core.secrets.recognition import FoundKey

MAX_NAME_CHARS = 64
_NAME = rf"[A-Z][A-Z0-9_]{{0,{MAX_NAME_CHARS - 1}}}"
# These kinds have another name by custom, which is also the one that the config looks for.
USUAL_NAMES = {
    "github-pat": "GITHUB_TOKEN",
    "huggingface-access-token": "HF_TOKEN",
}


def is_secret_name(name: str) -> bool:
    return bool(re.fullmatch(_NAME, name))


def propose_name(text: str, key: FoundKey, taken: Container[str]) -> str:
    """Return the variable that the text assigns the key to, or else its kind. A name that is taken gets a number."""
    before = text[max(key.start - MAX_NAME_CHARS, 0) : key.start]
    assigned = re.search(r"""(?<![A-Za-z0-9_])([A-Z][A-Z0-9]*_[A-Z0-9_]+)["']? ?[:=] ?["']?\Z""", before)
    name_of_kind = re.sub(r"[^A-Z0-9]", "_", key.kind.upper()).lstrip("0123456789")
    name = assigned[1] if assigned else USUAL_NAMES.get(key.kind, name_of_kind)
    numbered = (f"{name[: MAX_NAME_CHARS - 4]}_{number}" for number in count(2))
    return next(other for other in numbered if other not in taken) if name in taken else name
