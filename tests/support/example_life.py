"""A short life with something of every kind in it, for the pages to show. The replies are scripted."""

import samples
from support.life import wait_for
from support.sleep_answers import dream, fact
from support.standin import Answer
from support.standin.telegram import ANN

GROUP = -100
BEES = "My sister keeps bees, and her birthday is on 14 March."
PLAN = """A weekend is enough for three hives:

| day | work |
|---|---|
| Saturday | cut and glue the frames |
| Sunday | paint, then **leave to dry** |

```python
frames = hives * 10
```"""
SUMMARY = (
    "The owner's sister keeps bees, and turns 40 on 14 March. The owner is building her three cedar hives as a "
    "surprise, with a budget of 300. Still open: which paint is safe for bees."
)
EARLY = {
    BEES: "Noted. Do you have a present in mind? A beekeeper can always use another hive.",
    "She turns 40, so I want to build her three hives.": "Cedar lasts longest outdoors. Pine costs half as much.",
    "Cedar, then. The budget is 300, and it's a surprise.": "That is enough for three, if you make the frames too.",
}


def configure(life, model, telegram):
    """Give the home Telegram, spending caps, and a model with prices."""
    life.write("secrets.toml", f'TELEGRAM_BOT_TOKEN = "{telegram.token}"')
    top = f"""[spend]
daily = 0.5
monthly_requests = 2000
[channels.telegram]
base_url = "{telegram.url}"
owner = 11
groups = [{GROUP}]"""
    price = {"input": 1.0, "cached": 0.1, "output": 5.0}
    life.configure_several(top, **{"stand-in": (model, {"price": price, "vision": True, "window": 32_000})})


def live(life, model, telegram, folder):
    """Talk in the terminal and in Telegram, sleep once, and send a picture."""

    def by_telegram(text, answer, **place):
        sent = len(telegram.sent)
        model.script(Answer(answer, cached=800))
        telegram.say(text, **place)
        wait_for(lambda: len(telegram.sent) > sent)

    for said, answer in EARLY.items():
        model.script(Answer(answer, cached=700))
        life.say(said)
    by_telegram("I'm at the timber yard. How many boards?", "Twelve boards of 2.4 m, and one spare.")
    model.dream = dream(
        fact(BEES, "Their sister keeps bees, and her birthday is on 14 March.", "people/sister"),
        fact("The budget is 300, and it's a surprise.", "The budget is 300 for 2 years.", "projects/hives"),
        summary=SUMMARY,
    )
    life.run("sleep")
    by_telegram("@stream_bot what is she getting?", "I know nothing about that.", who=ANN, chat=GROUP)
    picture = folder / "boards.png"
    picture.write_bytes(samples.picture((640, 480), "burlywood"))
    model.script(Answer(calls=[("read", {"path": "silt/people/sister.md"})], cached=800), Answer(PLAN, cached=900))
    life.run("say", "Here is the wood. Can I finish before her birthday?", "--attach", str(picture))
    model.script(Answer("用亚麻籽油就好，只刷外面，蜜蜂不会受影响。", cached=1000))
    life.say("蜂箱刷什么漆比较安全？")
