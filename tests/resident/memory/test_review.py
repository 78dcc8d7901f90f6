"""Which of the facts that a model proposes become notes."""

import re

from support.life import dumped
from support.sleep_answers import FILLER, LEEDS, fact, sleep_on, today, verdicts
from support.standin import Answer
from support.terminal import Terminal


def test_review_lets_nothing_invented_or_useless_through(life, model):
    model.default = Answer("Your cousin owns a yacht.")
    said = [
        LEEDS,
        "Thanks!",
        "Do I own a boat?",
        "I don't like cats.",
        "Rex bit Ann.",
        "我妹妹住在上海。",
        "I am exhausted today.",
    ]
    cases = [
        (fact("I own a castle."), "reject", "unquoted"),
        (fact("Your cousin owns a yacht."), "reject", "unquoted"),
        (fact("sister Otto", "Sister Otto"), "reject", "unquoted"),
        (fact(LEEDS, "The user is a famous pilot."), "reject", "unsupported"),
        (fact(LEEDS, note="private/sister"), "reject", "place"),
        (fact(LEEDS, "Sister Ottoline lives in Paris."), "commit", None),
        (fact(LEEDS, "Ottoline lives in Leeds.", "again"), "reject", "known"),
        (fact("Thanks!", "The user said thanks."), "reject", "trivial"),
        (fact("I own a boat"), "reject", "trivial"),
        (fact("like cats", "Likes cats.", "../../pets"), "commit", None),
        (fact("Rex bit Ann.", "Rex bit Ann 3 times.", "rex"), "wait", "unsupported"),
        (fact("妹妹住在上海", "妹妹住在北京。", "家人/妹妹"), "commit", None),
        (fact("I am exhausted today.", note="user.md"), "commit", None),
    ]
    sleep_on(life, model, said, *[case[0] for case in cases])
    assert verdicts(life) == [case[1:] for case in cases]
    notes = {name: text.partition(" (")[0] for name, text in life.notes().items()}
    assert notes == {
        "sister.md": f'- "{LEEDS}"',
        "pets.md": '- "I don\'t like cats."',
        "家人/妹妹.md": '- "我妹妹住在上海。"',
        "passing.md": "- I am exhausted today.",
    }
    assert "exhausted" not in life.read("user.md")


def test_recalled_text_is_not_remembered_again(life, model):
    sleep_on(life, model, LEEDS, fact(LEEDS))
    for n in range(3):
        calls = [("recall", {"query": "sister"}), ("read", {"path": "silt/sister.md"})]
        model.script(
            Answer(calls=calls), Answer(LEEDS), Answer(calls=[("write", {"path": f"silt/w{n}.md", "text": LEEDS})])
        )
        life.say("Where is my sister?", "Note that.")
        sleep_on(life, model, "So.", fact(LEEDS, note=f"copy{n}"))
    sleep_on(life, model, LEEDS, fact(LEEDS, note="family"))
    assert life.notes() == {"sister.md": f"- {LEEDS} ({today()})\n"}
    assert not life.lines("memory", "review")


def test_the_agent_may_save_its_own_words_when_the_owner_asks(life, model):
    recipe = ("write", {"path": "silt/soup.md", "text": "Simmer leeks for 20 minutes."})
    model.script(Answer("Simmer leeks for 20 minutes."), Answer(calls=[recipe]))
    assert "+ Simmer leeks" in life.say("A soup?", "Save that.").notices[0].message


def test_with_ask_nothing_is_written_until_the_owner_says(life, model):
    life.configure(model, top='[memory]\nreview = "Ask"')
    said = [LEEDS, "I keep bees.", "I play the oboe."]
    assert "wait for you: 3" in sleep_on(life, model, said, *[fact(text, note=f"n{n}") for n, text in enumerate(said)])
    life.kill()
    first, *_ = life.lines("memory", "review")
    assert not life.notes()
    assert LEEDS in life.run("memory", "review")
    life.run("memory", "review", "--accept", str(first["seq"]))
    assert "is waiting" in life.fails("memory", "review", "--accept", str(first["seq"]))
    with Terminal(life, "memory", "review") as terminal:
        terminal.answer("Accept (y)", "N")
        terminal.answer("Accept (y)", "y", times=2)
        assert terminal.status() == 0
    assert list(life.notes()) == ["n0.md", "n2.md"]
    assert not life.lines("memory", "review")
    assert life.lines("memory", "why", "n0")[0]["sources"][0]["text"] == LEEDS
    life.run("verify")


def test_a_shared_note_takes_nothing_unasked(life, model):
    life.write("silt/sister.md", "A note.")
    life.write("silt/private/diary.md", "Mine.")
    life.run("memory", "share", "sister")
    assert "never shared" in life.fails("memory", "share", "diary")
    sleep_on(life, model, LEEDS, fact(LEEDS))
    assert verdicts(life) == [("wait", "wider")]
    assert life.json("memory", "show", "sister")["audience"] == "shared"
    assert life.json("memory", "undo", "sister")["audience"] == "owner"
    assert life.read("silt/sister.md") == "A note.\n"


def test_what_people_really_say_is_noted_where_it_belongs(life, model):
    life.write(
        "silt/people/ottoline.md", "- Sister Ottoline is allergic to peanuts.\n- Allergic to peanuts.\n- 妹妹住在上海\n"
    )
    life.write("silt/projects/alpha/decisions.md", "- Bob owes Ann 50.\n")
    cases = [
        ("I am allergic to peanuts.", "I am allergic to peanuts.", "user.md", "user.md"),
        ("我住在上海。", "用户住在上海。", "user.md", "user.md"),
        ("Ann owes Bob 50.", "Ann owes Bob 50.", "projects/beta/decisions", "silt/projects/beta/decisions.md"),
        ("I forgot to mention my mood disorder.", "Has a mood disorder.", "health", "silt/health.md"),
        ("我有焦虑症，房贷累计还了三十万。", "有焦虑症，房贷累计还了三十万。", "健康", "silt/健康.md"),
        ("I'm vegetarian, so what should I cook?", "The user is vegetarian.", "user.md", "user.md"),
        ("我对虾过敏，有什么推荐的菜吗？", "对虾过敏。", "user.md", "user.md"),
        ("Could you keep your answers short?", "Keep answers short.", "soul.md", "soul.md"),
        ("妹妹特别喜欢猫。", "妹妹喜欢猫。", "music/soul.md", "silt/music/soul.md"),
        ("My wife is angry about the lawsuit.", "Wife is angry about the lawsuit.", "wife", "silt/wife.md"),
        ("I am too tired to write today.", "I am too tired to write today.", "user.md", "silt/passing.md"),
        ("我今天写代码写得很累。", "今天写代码很累。", "user.md", "silt/passing.md"),
    ]
    cats = fact("My son doesn't like dogs and my aunt likes cats.", "Aunt does not like cats.", "aunt")
    sleep_on(life, model, cats["quote"], cats)
    assert life.notes()["aunt.md"].startswith(f'- "{cats["quote"]}"')
    wrong = fact("我特别喜欢香菜", "用户不喜欢香菜。", "user.md")
    sleep_on(
        life, model, [*(case[0] for case in cases), "我特别喜欢香菜。"], *(fact(*case[:3]) for case in cases), wrong
    )
    assert [claim for _, claim, _, path in cases if f"- {claim} (" not in life.read(path)] == []
    assert "不喜欢" not in life.read("user.md")
    assert "特别喜欢香菜" in life.read("user.md")


def test_a_simple_models_picks_correct_only_the_same_thing_and_are_not_chatter(life, model):
    life.configure(model, tools=False).write("silt/old.md", "- My sister is a nurse.\n- My locker code is 4417.\n")
    said = [
        "My sister has a new car.",
        "My locker code is now 9902.",
        "I think that sounds right.",
        "I need to sleep more.",
    ]
    life.say(FILLER, *said)
    model.dream = Answer(dumped({"notes": said, "summary": "Talk."}))
    life.run("sleep")
    assert {name: re.sub(r" \(.*\)", "", text) for name, text in life.notes().items()} == {
        "old.md": '- My sister is a nurse.\n- "My locker code is now 9902."\n',
        "sister.md": '- "My sister has a new car."\n',
    }


def test_the_agents_own_words_do_not_become_evidence(life, model):
    debt = "The user is deep in debt."
    yacht = "Your cousin owns a yacht."
    steps = [("write", {"path": "workspace/a", "text": debt}), ("read", {"path": "workspace/a"})]
    steps += [
        ("write", {"path": "silt/a.md", "text": debt, "quote": debt}),
        ("write", {"path": "silt/b.md", "text": yacht}),
    ]
    model.script(Answer(yacht), *[Answer(calls=[step]) for step in steps])
    life.say("Hello.", "Write me a haiku.")
    assert not life.notes()
    assert verdicts(life) == [("reject", "unquoted"), ("wait", "unsupported")]


def test_an_undone_fact_does_not_come_back_under_another_name(life, model):
    model.script(Answer(calls=[("write", {"path": "silt/2026.md", "text": LEEDS})]))
    life.say(LEEDS)
    life.run("memory", "undo", "2026")
    sleep_on(life, model, "So.", fact(LEEDS, note="family"))
    assert not life.notes()
    assert verdicts(life)[-1] == ("reject", "edited")
