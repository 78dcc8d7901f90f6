"""Helpers that connect a home to the stand-ins of the chat apps, and talk through them."""

import re

from support.life import wait_for
from support.standin import Answer
from support.standin.discord import Discord
from support.standin.feishu import Feishu
from support.standin.slack import Slack
from support.standin.telegram import Telegram

SERVICES = (Telegram, Discord, Feishu, Slack)
FAMILY = "👩‍👩‍👧"  # This is one emoji, made of five code points.


def channel_table(app):
    """Return the config's table for a stand-in chat app, with its owner and its group."""
    return f'[channels.{app.name}]\nbase_url = "{app.url}"\nowner = "{app.OWNER}"\ngroups = ["{app.GROUP}"]'


def connect(life, model, *apps, top="", **settings):
    """Start a resident with these chat apps, and wait until none of them reports a problem."""
    life.write("secrets.toml", "".join(f'{name} = "{value}"\n' for app in apps for name, value in app.secrets.items()))
    tables = [channel_table(app) for app in apps]
    life.configure(model, top="\n".join([*tables, top]), **settings).run("start")
    wait_for(lambda: [each["problem"] for each in life.json("status")["channels"]] == [None] * len(apps))


def echo(model):
    """Have the model answer with the marks (m1, m2 and so on) that the last message holds."""

    def hear(body):
        last = body["messages"][-1]["content"]
        model.default = Answer(" ".join(["Re", *re.findall(r"\bm\d+\b", last)]))

    model.objects = hear
