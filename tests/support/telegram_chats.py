"""Helpers that talk to a resident through the stand-in for Telegram."""

from support.life import wait_for
from support.standin.telegram import OWNER, TOKEN

GROUP = -1001
OTHER = -1002


def ask(bot, text, who=OWNER, chat=None, **more):
    """Say something, and return the next message that arrives in that chat."""
    before = len(bot.texts(chat or who["id"]))
    bot.say(text, who, chat, **more)
    return wait_for(lambda: bot.texts(chat or who["id"])[before:], 20)[0]


def connect(life, model, telegram, settings=f"owner = 11\ngroups = [{GROUP}, {OTHER}]", token=TOKEN):
    """Start a resident with Telegram as its chat app."""
    life.write("secrets.toml", f'TELEGRAM_BOT_TOKEN = "{token}"')
    life.configure(model, top=f'[channels.telegram]\nbase_url = "{telegram.url}"\n{settings}')
    life.run("start")


def taken(bot):
    """Wait until the resident has acknowledged every update."""
    wait_for(lambda: not bot.unacknowledged, 20)
