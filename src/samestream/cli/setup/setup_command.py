import click

from samestream.cli.terminal.confirmations import need_terminal
from samestream.home.chat_apps import CHANNELS
from samestream.home.folder import Home


@click.command()
@click.argument("channel", type=click.Choice([*CHANNELS, "voice"], case_sensitive=False), required=False)
@click.pass_context
def setup(context: click.Context, channel: str | None = None) -> None:
    """Choose a model, connect a chat app, or choose what transcribes voice notes."""
    from samestream.cli.identity import pairing
    from samestream.cli.setup.channels import connect_app
    from samestream.cli.setup.models import set_up
    from samestream.cli.setup.voice import choose_voice

    need_terminal("setup.needs_terminal")
    if not channel:
        return set_up(Home())
    if channel == "voice":
        return choose_voice(Home())
    if connect_app(Home(), channel):
        context.invoke(pairing.pair, channel=channel)
