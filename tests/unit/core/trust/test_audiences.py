"""Who may hear what, and where a file of each audience lies."""

import pytest

from samestream.core.trust import audiences
from samestream.core.trust.audiences import Reach
from support.entry_builders import message

EVERY_AUDIENCE = ["private+local", "private", "owner+local", "owner", "room:3", "room:30", "shared"]


@pytest.mark.parametrize(
    ("listener", "heard"),
    [
        ("private+local", ["private+local", "private", "owner+local", "owner", "room:3", "room:30", "shared"]),
        ("private", ["private", "owner", "room:3", "room:30", "shared"]),
        ("owner+local", ["owner+local", "owner", "room:3", "room:30", "shared"]),
        ("owner", ["owner", "room:3", "room:30", "shared"]),
        ("room:3", ["room:3", "shared"]),
        ("shared", ["shared"]),
    ],
)
def test_a_listener_hears_its_own_audience_and_the_wider_ones(listener, heard):
    assert [audience for audience in EVERY_AUDIENCE if audiences.hears(listener, audience)] == heard


@pytest.mark.parametrize(
    ("audience", "private", "local", "room"),
    [
        ("private+local", True, True, False),
        ("private", True, False, False),
        ("owner+local", False, True, False),
        ("owner", False, False, False),
        ("room:3", False, False, True),
        ("shared", False, False, False),
    ],
)
def test_an_audience_says_whether_it_is_private_local_or_a_room(audience, private, local, room):
    assert audiences.is_private(audience) is private
    assert audiences.is_local(audience) is local
    assert audiences.is_room(audience) is room


@pytest.mark.parametrize(
    ("private", "local", "audience"),
    [(False, False, "owner"), (False, True, "owner+local"), (True, False, "private"), (True, True, "private+local")],
)
def test_the_two_marks_make_the_owners_four_audiences(private, local, audience):
    assert audiences.owner_audience(private, local) == audience


@pytest.mark.parametrize(
    ("history", "said", "streamed", "reached"),
    [
        pytest.param(True, message(1, visit=2), True, True, id="an earlier visit of the stream"),
        pytest.param(True, message(1, visit=2), False, False, id="an earlier visit outside the stream"),
        pytest.param(False, message(1, visit=2), True, False, id="an earlier visit, without the history"),
        pytest.param(False, message(1, visit=5), False, True, id="its own words"),
        pytest.param(True, message(1, visit=5, audience="private"), True, False, id="its own private words"),
    ],
)
def test_a_visit_reaches_its_own_words_and_the_stream_if_it_may_hear_them(history, said, streamed, reached):
    assert audiences.is_in_reach(Reach("owner", 5, history=history), said, streamed) is reached


@pytest.mark.parametrize(
    ("own", "read", "audience"),
    [
        ("owner", [], "owner"),
        ("owner", ["shared", "room:3"], "owner"),
        ("room:3", ["shared"], "room:3"),
        ("owner", ["owner", "private"], "private"),
        ("owner", ["owner+local"], "owner+local"),
        ("owner", ["private+local"], "private+local"),
        ("owner", ["private", "owner+local"], "private+local"),
        ("owner+local", ["owner"], "owner+local"),
        ("owner+local", ["private"], "private+local"),
    ],
)
def test_what_a_model_says_is_as_narrow_as_all_that_it_has_read(own, read, audience):
    assert audiences.narrowest(own, read) == audience


@pytest.mark.parametrize(
    ("path", "audience"),
    [
        ("user.md", "owner"),
        ("silt/garden.md", "owner"),
        ("silt/private", "private"),
        ("silt/private/health.md", "private"),
        ("silt/private/健康.md", "private"),
        ("Silt/PRIVATE/health.md", "private"),
        ("silt/privateers.md", "owner"),
        ("workspace/private/plan.md", "owner"),
        ("workspace/local_only", "owner+local"),
        ("silt/work/Local_Only/pay.md", "owner+local"),
        ("silt/not_local_only/pay.md", "owner"),
        ("silt/local_only.md", "owner"),
        ("silt/private/local_only/health.md", "private+local"),
    ],
)
def test_the_folders_of_a_path_give_its_audience(path, audience):
    assert audiences.of_path(path) == audience


@pytest.mark.parametrize(
    ("path", "audience", "place"),
    [
        ("silt/garden.md", "owner", "silt/garden.md"),
        ("silt/garden.md", "room:3", "silt/garden.md"),
        ("silt/private/health.md", "owner", "silt/private/health.md"),
        ("silt/private/health.md", "private", "silt/private/health.md"),
        ("silt/people/ada.md", "private", "silt/private/people/ada.md"),
        ("silt/people/Private/ada.md", "private", "silt/private/people/ada.md"),
        ("silt/pay.md", "owner+local", "silt/local_only/pay.md"),
        ("silt/pay.md", "private+local", "silt/private/local_only/pay.md"),
        ("silt/private/pay.md", "owner+local", "silt/private/local_only/pay.md"),
        ("silt/local_only/pay.md", "private", "silt/private/local_only/pay.md"),
        ("snapshots/monday.yaml", "owner+local", "snapshots/local_only/monday.yaml"),
        ("user.md", "private", "silt/private/user.md"),
    ],
)
def test_a_file_moves_to_a_folder_as_narrow_as_its_audience_and_never_to_a_wider_one(path, audience, place):
    assert audiences.narrowed_path(path, audience) == place
