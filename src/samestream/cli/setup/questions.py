"""The questions of a set-up."""

import re

from prompt_toolkit import prompt
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.validation import Validator

from samestream.cli.terminal.markdown import print_wrapped
from samestream.cli.terminal.output import inert
from samestream.home.addresses import is_address
from samestream.i18n import tell


def pick(question: str, options: list[str], default: int = 0) -> int:
    print(question, *(f"  {number:>2}  {option}" for number, option in enumerate(options, 1)), sep="\n")
    return int(ask("setup.number", "|".join(str(n + 1) for n in range(len(options))), str(default + 1))) - 1


def address(default: str) -> str:
    while not is_address(url := ask("setup.url", r".+", default)):
        print_wrapped(tell("config.url"), "red")
    return url


def ask(
    code: str, pattern: str, default: str = "", known: list[str] | None = None, *, hidden: bool = False, **facts: str
) -> str:
    def valid(text: str) -> bool:
        return bool(re.fullmatch(pattern, text.strip() or default))

    question = tell(code, **facts) + (f" [{inert(default)}]" if default else "") + ": "
    validator = Validator.from_callable(valid, tell("setup.invalid"))
    completer = WordCompleter(known, sentence=True, match_middle=True) if known else None
    answer = prompt(question, is_password=hidden, completer=completer, validator=validator, validate_while_typing=False)
    return answer.strip() or default
