"""Writes `core/secrets/catalogue.py` from the rules of Kingfisher. Run it after upgrading that library:

    ./run python tests/support/key_catalogue.py

The resident does not load the library itself, which takes 45 MB and half a second or more. Only those rules are taken
whose keys begin with a prefix of their own, as the others rest on entropy or on words nearby.
"""

import os
import re
from pathlib import Path
from re import _constants as codes
from re import _parser as parser

import kingfisher_sdk

CATALOGUE = Path(__file__).parents[2] / "src/samestream/core/secrets/catalogue.py"
HEADER = '''\
"""The formats of keys that begin with a prefix of their own. `tests/support/key_catalogue.py` writes this file.

They are the rules of Betterleaks (MIT licence) and of Google's Veles (Apache 2.0), as MongoDB's Kingfisher has them.
"""

# ruff: noqa: E501
# fmt: off
# Each has the kind of key, the prefixes with which it can begin, and its pattern.
CATALOGUE: tuple[tuple[str, tuple[str, ...], str], ...] = (
'''

LEFT_OUT = (
    # These are meant to be published.
    "devcycle-client", "devcycle-mobile", "flutterwave-public", "posthog-project", "configcat",
    # These prefixes also begin hashes, ids, names or encoded data.
    "clickhouse", "twilio", "square", "exoscale", "facebook", "airtable",
    # `formats.py` has these in a form that takes the whole key, and no sequence of DNA.
    "private-key", "jwt", "temporal", "aws-access", "aws-amazon-bedrock-api-key-short", "tailscale", "atlassian",
)  # fmt: skip
# In these rules only a part of the match is the key.
WITH_CONTEXT = re.compile(r"\{0,\d+\}\?|\{0,20\}|\(\?P<|\(\?x\)|\(\?s|https\??://|\\s|[;@<]|_session=")
# A rule's test of what follows a key fails beside Chinese text or a bracket, so `recognition.py` has its own.
ENDING = re.compile(r"(\\b|\(\?:(\\\\\?\['|\[\\x60|\[\^)[^()]*\))$")
MAX_PREFIX_CHARS = 12
MAX_CLASS_SIZE = 4


def as_python(pattern):
    """Return a rule's pattern without its boundaries, in the syntax of `re`, which takes a flag only at the start."""
    pattern = ENDING.sub("", pattern).replace(r"\b", "").replace("[[:alnum:]]", "[A-Za-z0-9]")
    return "(?i)" + pattern.replace("(?i)", "") if "(?i)" in pattern else pattern


def prefixes_of(items):
    """Return the literal texts with which parsed items can begin, and whether those are all that they match."""
    prefixes = [""]
    for code, argument in items:
        is_whole = True
        if code == codes.LITERAL:
            endings = [chr(argument)]
        elif code == codes.IN and len(argument) <= MAX_CLASS_SIZE and all(c == codes.LITERAL for c, _ in argument):
            endings = [chr(character) for _, character in argument]
        elif code == codes.SUBPATTERN:
            endings, is_whole = prefixes_of(argument[-1])
        elif code == codes.BRANCH:
            branches = [prefixes_of(branch) for branch in argument[1]]
            endings = [ending for texts, _ in branches for ending in texts]
            is_whole = all(is_branch_whole for _, is_branch_whole in branches)
        else:
            return prefixes, False
        prefixes = [prefix + ending for prefix in prefixes for ending in endings]
        if not is_whole:
            return prefixes, False
    return prefixes, True


def is_distinct(prefix):
    """Tell whether a prefix is unlike the start of a word, a hash or an attribute."""
    has_capitals = prefix != prefix.lower()
    return len(prefix) >= 3 and (has_capitals or bool(re.search("[-_.~]", prefix)))


def source():
    rules = kingfisher_sdk.Rules(confidence="medium", cache=False)
    lines = []
    for rule_id in sorted(rule["id"] for rule in rules.metadata() if rule["visible"]):
        kind = re.sub(r"^betterleaks\.|^veles\.secrets/|\.\d+$", "", rule_id)
        pattern = as_python(rules.detail(rule_id)["pattern"])
        if kind.startswith(LEFT_OUT) or WITH_CONTEXT.search(pattern) or pattern.startswith("(?:(?:"):
            continue
        try:
            whole_prefixes, _ = prefixes_of(parser.parse(pattern))
        except re.error:
            continue  # Those that `re` cannot read have no prefix either.
        prefixes = sorted({prefix[:MAX_PREFIX_CHARS] for prefix in whole_prefixes if is_distinct(prefix)})
        if prefixes:
            lines.append(f'    ("{kind}", {tuple(prefixes)!r}, r"{pattern}"),\n'.replace("'", '"'))
    return HEADER + "".join(lines) + ")\n"


if __name__ == "__main__":
    CATALOGUE.write_text(source())
    print(os.path.relpath(CATALOGUE))
