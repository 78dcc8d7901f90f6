"""Helpers that talk to a resident through the stand-in for Telegram."""

from support.life import wait_for
from support.standin.telegram import OWNER


def ask(bot, text, who=OWNER, chat=None, **more):
    """Gives the next message that arrives there."""
    before = len(bot.texts(chat or who["id"]))
    bot.say(text, who, chat, **more)
    return wait_for(lambda: bot.texts(chat or who["id"])[before:], 20)[0]
