"""This module holds the options and argument types that several commands take."""

from pathlib import Path

import click

from samestream.i18n import tell

# The upper bound is that of the HTTP API.
SEQ = click.IntRange(0, 2**62 - 1)
FILE_TO_WRITE = click.Path(dir_okay=False, path_type=Path)
FILE_TO_READ = click.Path(exists=True, dir_okay=False, path_type=Path)

# With these settings an argument may begin with a dash, as "-_-" does. `-h` is then such an argument too.
FREE_TEXT_SETTINGS = {"ignore_unknown_options": True, "help_option_names": ["--help"]}

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask.")
trust_option = click.option(
    "--trust", metavar="PRESET|FILE", help="A visit of its own: instant, session, continuity or a contract file."
)
number_argument = click.argument("seq", type=SEQ, metavar="NUMBER")


def group_with_default(name: str, summary: str, *, default: str) -> click.Group:
    """Make a group that runs its command `default` when it is given none.

    So `samestream devices --json` means `samestream devices list --json`.
    """

    @click.group(name, help=summary, invoke_without_command=True)
    @json_option
    @click.pass_context
    def group(context: click.Context, as_json: bool) -> None:
        """Run the default command if none was given. The group's `--help` is `summary`, and not this."""
        if context.invoked_subcommand is None:
            context.invoke(group.commands[default], as_json=as_json)
        elif as_json:
            # Before the command's name, --json would be the group's option, and the command would not see it.
            raise click.UsageError(tell("trust.json_last"))

    return group
