"""What several commands take: options, and a line to the resident."""

import click

from samestream.i18n import tell

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")

with_trust = click.option(
    "--trust", metavar="PRESET|FILE", help="A visit of its own: instant, session, continuity or a contract file."
)

SEQ = click.IntRange(0, 2**62 - 1)


def group_of(name: str, summary: str, usual: str = "list") -> click.Group:
    """With no command, it runs its `usual` one."""

    @click.group(name, help=summary, invoke_without_command=True)
    @as_json
    @click.pass_context
    def group(context: click.Context, as_json: bool) -> None:
        if context.invoked_subcommand is None:
            context.invoke(group.commands[usual], as_json=as_json)
        elif as_json:
            raise click.UsageError(tell("trust.json_last"))

    return group
