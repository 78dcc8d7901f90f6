"""soul.md, identity.md and user.md, as people edit them."""

from samestream.home.disk import is_reliable_stamp, stamp_of
from support.life import dumped, extends, wait_for

SOUL = "# Soul\n\nI keep bees.\n我养蜜蜂。\n"


def test_each_goes_in_once_and_an_addition_is_one_delta(life, model):
    life.write("soul.md", SOUL)
    life.say("one")
    pid = life.address["pid"]
    life.write("soul.md", SOUL + "I keep owls.")
    assert "Added: I keep owls." in life.run("context")
    life.say("two", "three")
    last = dumped(model.requests[-1])
    assert last.count("我养蜜蜂") == 1
    assert last.count("I keep owls.") == 1
    assert extends(model.requests[1], model.requests[0])
    assert life.address["pid"] == pid
    assert len(life.entries("memory_commit")) == 4


def test_a_line_that_is_changed_leaves_the_head_at_once(life, model):
    life.write("soul.md", SOUL)
    life.say("one")
    life.write("soul.md", SOUL.replace("bees", "owls"))
    assert "bees" not in life.run("context")
    life.say("two", "three")
    assert "I keep owls." in model.requests[1]["messages"][0]["content"]
    assert "bees" not in dumped(model.requests[1])
    assert extends(model.requests[2], model.requests[1])


def test_files_that_have_long_been_the_same_are_read_again_once_they_change(life, model):
    life.write("soul.md", SOUL)
    life.write("secrets.toml", 'A = "otter-0451-aaaa"')
    life.say("one")
    wait_for(lambda: all(is_reliable_stamp(stamp_of(file.stat())) for file in life.path.glob("*.*m[dl]")))
    life.say("two", "three")
    life.write("soul.md", SOUL.replace("bees", "owls"))
    life.write("secrets.toml", 'A = "otter-0451-bbbb"')
    life.write("config.toml", life.read("config.toml").replace("stand-in", "stand-up"))
    life.say("otter-0451-bbbb")
    last = model.requests[-1]
    assert last["model"] == "stand-up"
    assert "I keep owls." in dumped(last)
    assert "bbbb" not in dumped(last)


def test_other_ways_to_save_the_same_text_are_no_edit(life):
    life.write("soul.md", SOUL)
    life.say("one")
    for saved in ("\ufeff" + SOUL, SOUL.replace("\n", "\r\n"), SOUL.replace("\n", " \r") + "\r\r", SOUL.strip()):
        life.write("soul.md", saved)
        life.say("again")
    (life.path / "soul.md").rename(life.path / "SOUL.md")
    life.say("again")
    assert len(life.entries("memory_commit")) == 3


def test_a_deleted_file_leaves_the_head_and_stays_deleted(life, model):
    life.say("one")
    (life.path / "identity.md").unlink()
    life.kill()
    life.say("two")
    assert "<identity.md>" in dumped(model.requests[0])
    assert "<identity.md>" not in dumped(model.requests[-1])
    assert not (life.path / "identity.md").exists()


def test_a_file_that_cannot_be_read_is_named_and_its_last_version_stays(life, model):
    life.write("soul.md", SOUL)
    life.say("one")
    for saved, cause in [
        (SOUL.encode("utf-16"), "not UTF-8"),
        (SOUL.encode("gbk"), "not UTF-8"),
        ("plain".encode("utf-16-le"), "not UTF-8"),
        ("x" * 70_000, "over 64,000 bytes"),
    ]:
        life.write("soul.md", saved)
        done = life.attempt("say", "again")
        assert done.stdout == "Noted.\n"
        assert "soul.md" in done.stderr
        assert cause in done.stderr
    assert len(life.entries("memory_commit")) == 3


def test_files_that_fill_the_window_are_named_and_shortening_them_mends_it(life, model):
    life.configure(model, window=2000)
    life.say("one")
    life.write("soul.md", "long " * 5000)
    assert "persona files alone" in life.fails("say", "two")
    life.write("soul.md", "short")
    life.say("three")
    system, *rest = model.requests[-1]["messages"]
    assert "<soul.md>\nshort\n</soul.md>" in system["content"]
    assert "two" in dumped(rest)
    assert "long long" not in dumped(rest)
