"""This module says in plain words what a grant allows, in the owner's language."""

from samestream.core.entries import Want
from samestream.core.work.order_text import escape_invisible
from samestream.i18n import tell

# Each of these facts has a phrase of its own. Any other is given by its name and its value.
FACTS_WITH_PHRASES = ("host", "folder", "to", "network", "private", "secrets")


def describe_want(want: Want) -> str:
    """Return words such as "use fetch to reach example.org", which can follow "let it"."""
    if want.action == "browser" and "host" in want.where:
        code = "lend.private_site" if "private" in want.where else "lend.site"
        return escape_invisible(tell(code, host=want.where["host"]))
    if not want.where:
        return escape_invisible(tell("lend.any", action=want.action))
    # A host already says that the network is used.
    needless = ("network",) if "host" in want.where else ()
    conditions = [_describe_condition(name, value) for name, value in want.where.items() if name not in needless]
    return escape_invisible(tell("lend.some", action=want.action, conditions=" · ".join(conditions)))


def _describe_condition(name: str, value: str) -> str:
    if name in FACTS_WITH_PHRASES:
        return tell(f"lend.{name}", value=value)
    return tell("lend.other", name=name, value=value)
