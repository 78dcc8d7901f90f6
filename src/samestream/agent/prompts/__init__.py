"""What models are told, as template files. A missing variable is an error."""

from functools import cache
from pathlib import Path
from string import Template


@cache
def _template(name: str) -> Template:
    return Template(Path(__file__).with_name(f"{name}.md").read_text(encoding="utf-8"))


def fill(name: str, /, **values: object) -> str:
    """Return the prompt in `name`.md, with the values put in for its variables."""
    return _template(name).substitute(values).strip()
