"""Times and spans as people and models write them, and schedules in plain words."""

from contextvars import copy_context
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from samestream import SamestreamError
from samestream.core.entries import Schedule
from samestream.home.config import Config
from samestream.i18n import current_language
from samestream.work import time_parser
from samestream.work.time_text import describe_schedule, format_span, format_time
from support.entry_builders import NOON

BERLIN = ZoneInfo("Europe/Berlin")  # NOON is Monday 4 May 2026 there, at 14:00 in summer time.


def at(text):
    return round(datetime.fromisoformat(text).timestamp() * 1000)


def parse_time(text, now, zone):
    return time_parser.parse_schedule(text, now, zone).at


def in_language(tongue, function, *arguments):
    context = copy_context()
    context.run(current_language.set, tongue)
    return context.run(function, *arguments)


def test_the_owners_zone_is_the_one_in_the_config():
    assert time_parser.zone_of(Config(timezone="Europe/Berlin")) == BERLIN


def test_without_one_in_the_config_the_owners_zone_is_the_machines(monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Shanghai")
    assert datetime.fromtimestamp(NOON / 1000, time_parser.zone_of(Config())).hour == 20


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("1s", 1),
        ("90m", 5400),
        ("1.5h", 5400),
        ("1h30m", 5400),
        (" 1 HOUR  30 Mins ", 5400),
        ("2 hrs 1 minute 5 secs", 7265),
        ("10 seconds", 10),
        ("2 days", 172_800),
        ("1w 1d", 691_200),
        ("2 weeks", 1_209_600),
        ("1小时30分钟", 5400),
        ("5分10秒", 310),
        ("1周2天", 777_600),
        ("1星期", 604_800),
        ("一小时", 3600),
        ("half an hour", 1800),
        ("3660d", 316_224_000),
    ],
)
def test_a_span_is_a_sum_of_numbers_with_units(text, seconds):
    assert time_parser.parse_span(text) == seconds


@pytest.mark.parametrize(
    "text", ["", "90", "h", "0s", "0.4s", "-5m", "1 month", "5ms", "1h later", "3660d 1s", "一个月"]
)
def test_a_span_without_a_known_unit_or_beyond_ten_years_is_refused(text):
    with pytest.raises(SamestreamError) as caught:
        time_parser.parse_span(text)
    assert caught.value.code == "request.bad_span"


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("in 20m", "2026-05-04 14:20+02:00"),
        (" +2H ", "2026-05-04 16:00+02:00"),
        ("14:01", "2026-05-04 14:01+02:00"),
        ("14:00", "2026-05-05 14:00+02:00"),
        ("6:30 pm", "2026-05-04 18:30+02:00"),
        ("8.30pm", "2026-05-04 20:30+02:00"),
        ("2026.5.6 8.30 am", "2026-05-06 08:30+02:00"),
        ("wed 2026-05-06", "2026-05-06 09:00+02:00"),
        ("9am", "2026-05-05 09:00+02:00"),
        ("today 18:00", "2026-05-04 18:00+02:00"),
        ("Tomorrow 18:00", "2026-05-05 18:00+02:00"),
        ("tomorrow", "2026-05-05 09:00+02:00"),
        ("fri 9am", "2026-05-08 09:00+02:00"),
        ("monday 18:00", "2026-05-04 18:00+02:00"),
        ("monday", "2026-05-11 09:00+02:00"),
        ("2027-01-31 09:00", "2027-01-31 09:00+01:00"),
        ("2026/06/07", "2026-06-07 09:00+02:00"),
        ("7 June", "2026-06-07 09:00+02:00"),
        ("Jan 31 8pm", "2027-01-31 20:00+01:00"),
        ("今天 18：00", "2026-05-04 18:00+02:00"),
        ("明天9:30", "2026-05-05 09:30+02:00"),
        ("2026年6月7日 9:30", "2026-06-07 09:30+02:00"),
    ],
)
def test_a_time_is_the_next_such_on_the_owners_clock_and_a_day_alone_means_nine(text, moment):
    assert parse_time(text, NOON, BERLIN) == at(moment)


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2026-05-06T09:30:00Z", "2026-05-06 09:30Z"),
        ("2026-05-06T09:30:00-04:00", "2026-05-06 13:30Z"),
        ("2026-05-06T09:30-04:00", "2026-05-06 13:30Z"),
        ("2026-05-06 09:30:00-04:00", "2026-05-06 13:30Z"),
        ("2026-05-06 09:30 -0400", "2026-05-06 13:30Z"),
        ("tomorrow 9am UTC-04:00", "2026-05-05 13:00Z"),
        ("tomorrow 18:00 UTC", "2026-05-05 18:00Z"),
        ("tomorrow 18:00 UTC+8", "2026-05-05 10:00Z"),
        ("tomorrow 18:00 GMT -5", "2026-05-05 23:00Z"),
        ("tomorrow 18:00 CEST", "2026-05-05 16:00Z"),
        ("2027-01-31 09:00 CET", "2027-01-31 08:00Z"),
    ],
)
def test_a_time_may_have_an_offset_or_an_abbreviation_of_the_owners_zone(text, moment):
    assert parse_time(text, NOON, BERLIN) == at(moment)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "request.bad_time"),
        ("soon", "request.bad_time"),
        ("03/04", "request.two_times"),
        ("03/04/2027", "request.two_times"),
        ("fri 9", "request.bad_time"),
        ("2h", "request.two_times"),
        ("8.5pm", "request.bad_time"),
        ("tomorrow 8.30", "request.bad_time"),
        ("tomorrow 9:00-10:00", "request.bad_time"),
        ("tomorrow 9:00 - 10:00", "request.bad_time"),
        ("tomorrow 9am-11", "request.bad_time"),
        ("tomorrow 9-10am", "request.bad_time"),
        ("tomorrow 9:00 10:00", "request.bad_time"),
        ("fri 2026-05-06", "request.bad_time"),
        ("fri 7 June", "request.bad_time"),
        ("fri tomorrow", "request.bad_time"),
        ("25:00", "request.bad_time"),
        ("2027-02-30", "request.bad_time"),
        ("9am PST", "request.bad_time"),
        ("in a while", "request.bad_time"),
        ("today 14:00", "request.past_time"),
        ("2026-05-03 18:00", "request.past_time"),
        ("1960-01-01", "request.past_time"),
        ("2037-01-01", "request.past_time"),
        ("9999-01-01", "request.past_time"),
    ],
)
def test_a_time_that_is_ambiguous_past_or_over_ten_years_off_is_refused(text, code):
    with pytest.raises(SamestreamError) as caught:
        parse_time(text, NOON, BERLIN)
    assert caught.value.code == code


@pytest.mark.parametrize(
    ("text", "named"), [("2026-05-03 18:00", "Sun 2026-05-03 18:00 CEST"), ("1960-01-01", "1960-01-01")]
)
def test_the_refusal_of_a_past_time_says_how_it_was_read_and_what_time_it_is(text, named):
    with pytest.raises(SamestreamError) as caught:
        in_language("en", parse_time, text, NOON, BERLIN)
    assert named in str(caught.value)
    assert "Mon 2026-05-04 14:00 CEST" in str(caught.value)


@pytest.mark.parametrize(
    ("text", "expression", "gap"),
    [
        ("* * * * *", "* * * * *", 60),
        (" 0  8 * * mon-fri ", "0 8 * * MON-FRI", 86_400),
        ("0,5,10,15,20,25,30,35,40,45,46 * * * *", "0,5,10,15,20,25,30,35,40,45,46 * * * *", 60),
        ("0,58 0,15,17,19,21,23 * * *", "0,58 0,15,17,19,21,23 * * *", 120),
        ("0,50 9,10 * * *", "0,50 9,10 * * *", 600),
    ],
)
def test_a_cron_expression_is_tidied_and_comes_with_its_shortest_gap(text, expression, gap):
    assert time_parser.parse_cron(text, BERLIN, NOON) == (expression, gap)


@pytest.mark.parametrize("text", ["", "@daily", "0 8 * *", "0 0 8 * * *", "60 8 * * *", "0 8 30 2 *", "0 0 */20 * 1L"])
def test_a_cron_expression_needs_five_valid_fields_and_times_that_come(text):
    with pytest.raises(SamestreamError) as caught:
        time_parser.parse_cron(text, BERLIN, NOON)
    assert caught.value.code == "request.bad_cron"


@pytest.mark.parametrize(
    ("tongue", "zone", "text"), [("en", UTC, "Mon 2026-05-04 12:00 UTC"), ("zh", BERLIN, "周一 2026-05-04 14:00 CEST")]
)
def test_a_time_is_shown_with_its_weekday_and_zone(tongue, zone, text):
    assert in_language(tongue, format_time, NOON, zone) == text


@pytest.mark.parametrize(
    ("seconds", "english", "chinese"),
    [
        (59, "59s", "59 秒"),
        (60, "1m", "1 分钟"),
        (3605, "1h 5s", "1 小时 5 秒"),
        (90_061, "1d 1h 1m 1s", "1 天 1 小时 1 分钟 1 秒"),
        (1_209_600, "14d", "14 天"),
    ],
)
def test_a_span_is_shown_in_the_units_that_it_has(seconds, english, chinese):
    assert in_language("en", format_span, seconds) == english
    assert in_language("zh", format_span, seconds) == chinese


@pytest.mark.parametrize(
    ("schedule", "english", "chinese"),
    [
        (Schedule(), "no date", "没有期限"),
        (Schedule(at=NOON), "Monday 4 May 2026 at 14:00 (Europe/Berlin)", "2026年5月4日 星期一 14:00（Europe/Berlin）"),
        (Schedule(every=5400), "every 1h 30m", "每 1 小时 30 分钟"),
        (Schedule(cron="5 8 * * *"), "every day at 08:05", "每天 08:05"),
        (Schedule(cron="0 */6 * * *"), "every day at 00:00, 06:00, 12:00, 18:00", "每天 00:00, 06:00, 12:00, 18:00"),
        (Schedule(cron="0 8 * * 1,FRI"), "every Mon, Fri at 08:00", "每周一, 周五 08:00"),
        (Schedule(cron="0 8 * * 0"), "every Sun at 08:00", "每周日 08:00"),
        (Schedule(cron="0 8 1,22 * *"), "every month on the 1st, 22nd at 08:00", "每月1日, 22日 08:00"),
        (Schedule(cron="0 8 L * *"), "the last day of every month at 08:00", "每月最后一天 08:00"),
        (Schedule(cron="0 8 * * 1#2"), "the second Mon of every month at 08:00", "每月第二个周一 08:00"),
        (Schedule(cron="0 8 * * 5L"), "the last Fri of every month at 08:00", "每月最后一个周五 08:00"),
        (Schedule(cron="0 8 5 3 *"), "every year on 5 March at 08:00", "每年3月5日 08:00"),
        (Schedule(cron="0 8 * * 7"), "every Sun at 08:00", "每周日 08:00"),
    ],
    ids=str,
)
def test_a_simple_schedule_is_put_into_plain_words(schedule, english, chinese):
    assert in_language("en", describe_schedule, schedule, BERLIN) == english
    assert in_language("zh", describe_schedule, schedule, BERLIN) == chinese


@pytest.mark.parametrize(
    ("cron", "words"),
    [
        ("*/10 8 * * *", "10"),
        ("0 8-12 * * *", "12"),
        ("0 8 1-5 * *", "month"),
        ("0 8 * 6 *", "June"),
        ("0 8 * 6 1#2", "second Monday"),
        ("0 8 * 6 5L", "last Friday"),
    ],
)
def test_any_other_cron_is_explained_in_english_and_quoted_in_chinese(cron, words):
    assert words in in_language("en", describe_schedule, Schedule(cron=cron), BERLIN)
    assert in_language("zh", describe_schedule, Schedule(cron=cron), BERLIN) == f"cron {cron}"
