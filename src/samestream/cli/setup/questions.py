"""This module asks the questions of a set-up, and asks again until an answer is valid."""

import re
from collections.abc import Sequence

from prompt_toolkit import prompt
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.validation import Validator

from samestream.cli.terminal.markdown import print_wrapped
from samestream.cli.terminal.output import sanitize
from samestream.home.hosts_and_ports import is_service_url
from samestream.i18n import tell

ANY_TEXT = r".+"
# A key goes into an HTTP header, so it may hold only visible ASCII characters.
API_KEY = r"[!-~]+"
API_KEY_OR_NOTHING = r"[!-~]*"


def ask(
    phrase_code: str,
    pattern: str,
    *,
    default: str = "",
    completions: Sequence[str] = (),
    hidden: bool = False,
    **facts: str,
) -> str:
    """Ask the question that the phrase holds, and return an answer that matches `pattern`.

    An empty answer stands for `default`. With `hidden`, what is typed is not shown.
    """

    def is_valid(text: str) -> bool:
        return bool(re.fullmatch(pattern, text.strip() or default))

    question = tell(phrase_code, **facts)
    if default:
        question += f" [{sanitize(default)}]"
    completer = WordCompleter(completions, sentence=True, match_middle=True) if completions else None
    answer = prompt(
        f"{question}: ",
        is_password=hidden,
        completer=completer,
        validator=Validator.from_callable(is_valid, tell("setup.invalid")),
        validate_while_typing=False,
    )
    return answer.strip() or default


def ask_choice(question: str, options: Sequence[str], *, default_index: int = 0) -> int:
    """Print the options, numbered from 1, and return the index of the one that the owner chooses."""
    print(question)
    numbers = []
    for number, option in enumerate(options, start=1):
        print(f"  {number:>2}  {option}")
        numbers.append(str(number))
    answer = ask("setup.number", "|".join(numbers), default=numbers[default_index])
    return numbers.index(answer)


def ask_url(*, default: str = "") -> str:
    """Ask for a server's address until the answer is one that the config accepts."""
    while True:
        url = ask("setup.url", ANY_TEXT, default=default)
        if is_service_url(url):
            return url
        print_wrapped(tell("config.url"), "red")
