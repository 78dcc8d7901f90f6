"""Fuzzes times, cron lines, skills and sites. Any input gives a value or a SamestreamError, and soon."""

import msgspec
from hypothesis import example, given
from hypothesis import strategies as st

from samestream.core.entries import Schedule
from samestream.core.work import job_rules
from samestream.work import skills, time_parser
from samestream.work.actions import fetch
from samestream.work.time_text import describe_schedule, format_span
from support.fuzzing import NOW, YAML, ZONES, bounded, phrases, tried


@tried(70)
@given(
    phrases("in + - : . / , T z am pm h m d w 天 年 月 日 jan feb 29 fri today tomorrow UTC CET 2027 9999 0000"), ZONES
)
def test_times_and_spans(text, zone):
    with bounded():
        assert format_span(time_parser.parse_span(text))
    with bounded():
        schedule = time_parser.parse_schedule(text, NOW, zone)
        assert job_rules.next_due(schedule, NOW, zone) > NOW
        assert describe_schedule(schedule, zone)


@tried(40)
@given(st.lists(st.sampled_from(["*", "1"]) | phrases("* / - , # L W FEB FRI 31"), min_size=5, max_size=5), ZONES)
def test_cron(fields, zone):
    with bounded():
        schedule = Schedule(cron=time_parser.parse_cron(" ".join(fields), zone, NOW)[0])
        assert describe_schedule(schedule, zone)
        assert job_rules.next_due(schedule, NOW, zone) > NOW


@tried(40)
@given(YAML)
@example("\\Uffffffff")
@example("\\ud83d\\udc1d \\ud83d")
def test_a_skills_front_matter(text):
    text = text.replace("\ud800", "")  # no file that is read has one
    for front in (text, f"description: {text}", f'description: "{text}"'):
        with bounded():
            assert skills.parse_description(f"---\n{front}\n---\n").encode()


@tried(40)
@given(phrases("http:// https:// a.org xn-- [ ::1 ] : @ / ? # % . * é"))
def test_the_site_of_a_grant(text):
    for where in ({"host": text}, {"url": text}, {"url": f"http://{text}"}):
        with bounded():
            assert msgspec.json.encode(fetch.normalise_site_facts(where))
