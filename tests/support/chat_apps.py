"""Helpers that connect a home to the stand-ins of the chat apps, and talk through them."""

import re

from support.life import wait_for
from support.standin import Answer
from support.standin.discord import Discord
from support.standin.feishu import Feishu
from support.standin.slack import Slack
from support.standin.telegram import Telegram

SERVICES = (Telegram, Discord, Feishu, Slack)


def connect(life, model, *apps, top="", **settings):
    life.write("secrets.toml", "".join(f'{k} = "{v}"\n' for app in apps for k, v in app.secrets.items()))
    tables = [f'[channels.{a.name}]\nbase_url = "{a.url}"\nowner = "{a.OWNER}"\ngroups = ["{a.GROUP}"]' for a in apps]
    life.configure(model, top="\n".join([*tables, top]), **settings).run("start")
    wait_for(lambda: [each["problem"] for each in life.json("status")["channels"]] == [None] * len(apps))


def echo(model):
    def hear(body):
        last = body["messages"][-1]["content"]
        model.default = Answer(" ".join(["Re", *re.findall(r"\bm\d+\b", last)]))

    model.objects = hear


FAMILY = "👩‍👩‍👧"
