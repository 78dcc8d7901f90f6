"""Times as people say them, in English and Chinese: what is set, and what is refused with which way out."""

import re
from contextvars import copy_context
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from dateutil import tz
from hypothesis import given, settings
from hypothesis import strategies as st

from samestream import SamestreamError
from samestream.core.entries import Schedule
from samestream.core.work import job_rules
from samestream.i18n import current_language
from samestream.work.time_parser import parse_schedule
from samestream.work.time_text import describe_schedule

SHANGHAI = ZoneInfo("Asia/Shanghai")
BERLIN = ZoneInfo("Europe/Berlin")
MONDAY = "2026-05-04 14:00"


def ms(text, zone=SHANGHAI):
    full_text = text if text.startswith("20") else f"2026-{text}"
    return round(datetime.fromisoformat(full_text).replace(tzinfo=zone).timestamp() * 1000)


def read(text, now=MONDAY, **options):
    return parse_schedule(text, ms(now), SHANGHAI, **options)


def refusal(text, now=MONDAY, **options):
    with pytest.raises(SamestreamError) as caught:
        read(text, now, **options)
    return caught.value


def in_language(language, function, *arguments):
    context = copy_context()
    context.run(current_language.set, language)
    return context.run(function, *arguments)


def rows(table):
    """Return each phrase of a table with what it means."""
    return [(phrase, meaning) for meaning, phrases in table.items() for phrase in phrases.split(" | ")]


ONCE = {
    "05-04 14:10": "in ten minutes | in 10 mins | 10 minutes from now | after 10 min | 十分钟后 | 过10分钟"
    " | 10分钟以后",
    "05-04 14:15": "in a quarter of an hour | in fifteen minutes | 一刻钟后 | 十五分钟之后 | quarter past 2pm"
    " | 下午两点一刻",
    "05-04 14:30": "in half an hour | in a half hour | 半小时后 | 半个小时后 | 半个钟头后 | 半小時後"
    " | half past two pm",
    "05-04 14:45": "in forty-five minutes | 四十五分钟后 | quarter to 3pm | 下午2点三刻 | 下午两点四十五",
    "05-04 15:00": "in an hour | In One Hour | an hour from now | 1h later | 一小时后 | 1个小时后 | 3pm | 3 P.M."
    " | 15点",
    "05-04 15:05": "in 1 hour and 5 minutes | 一小时零五分钟后 | 下午三点零五分 | 下午 3 点 05 分 | 下午3点05"
    " | 下午3:05"
    " | 下午\uff13：\uff10\uff15",
    "05-04 15:30": "in an hour and a half | in one and a half hours | in 1.5 hours | 一个半小时后"
    " | this afternoon at 3:30",
    "05-04 20:00": "tonight | tonight at 8 | 8 tonight | today at 8 | 8 in the evening | 今晚8点 | 晚上八点钟"
    " | 今天晚上八点整",
    "05-05 00:00": "midnight | tonight at midnight | 今晚12点 | 今天24点 | 明天0点 | 午夜12点 | tomorrow 12am",
    "05-05 01:00": "tonight at 1am | 今晚1点 | 今晚凌晨1点 | 明天凌晨1点 | 半夜1点 | tomorrow 01:00",
    "05-05 09:00": "tomorrow at 9 | tomorrow morning | 9am tomorrow | tomorrow at nine | Tuesday, tomorrow, 9 o'clock"
    " | 明天上午9点 | 明早九点 | 明天9点 | 明天 | 明天 上午 9 点 | 北京时间明天早上9点 | tomorrow 9am CST",
    "05-05 12:00": "noon | tomorrow at noon | tomorrow 12pm | tomorrow at 12 | 明天中午 | 明天中午12点",
    "05-05 13:00": "明天中午1点 | tomorrow at 13 | 1 tomorrow afternoon",
    "05-05 19:30": "tomorrow evening at 7:30 | tomorrow night 7.30pm | 明晚七点半 | 明天晚上19:30",
    "05-06 09:00": "the day after tomorrow | in 2 days at 9am | Wed | this Wednesday | 后天 | 周三 | 这周三"
    " | 两天后上午9点",
    "05-06 14:00": "in two days | in 2 days' time | 两天后 | 2天后",
    "05-06 15:00": "周三下午三点 | 礼拜三下午3点 | 本周三15时 | 星期3 下午3点 | on Wednesday afternoon",
    "05-07 10:00": "大后天十点 | 周四十点 | thurs at 10",
    "05-09 00:00": "Friday night at 12 | 周五晚上12点",
    "05-10 09:00": "Sunday | 周日 | 星期天 | 这个星期日",
    "05-11 09:00": "next Monday | Monday next week | 下周一 | 下个星期一上午",
    "05-11 14:00": "in a week | 一周后 | 一个星期后",
    "05-13 15:30": "下周三下午三点半 | 下週三下午三點半 | next week Wednesday at 3:30pm"
    " | Wednesday 13 May 2026 at 15:30 (Asia/Shanghai)",
    "05-15 09:00": "on the 15th | May 15 | 15th of May | Fri the 15th | 15/5 | 5/15 | 15号 | 本月十五号 | 5月15日"
    " | 五月十五",
    "05-20 09:00": "下下周三 | May 20th, 2026 | 2026年5月20日 星期三 09:00（Asia/Shanghai）",
    "05-31 09:00": "the end of the month | last day of this month | 月底 | 这个月底 | 31号",
    "06-01 09:00": "the 1st | the first of next month | 下个月1号 | 6月1号",
    "06-04 14:00": "in a month | 一个月后",
    "2027-03-05 03:00": "2027-03-05 3:00 | 5 March 3am | March 5 next year at 3am | 明年3月5日凌晨3点",
    "2027-03-05 15:00": "2027-03-05 3:00 pm | 2027-03-05 3:00 in the afternoon",
    "2028-02-29 09:00": "29 Feb | 2月29日",
}  # fmt: skip

REPEATS = {
    "0 9 * * 1,3": "every Monday and Wednesday at 9 | every Mon, Wed 9am | Mondays and Wednesdays"
    " | each mon/wed at 9:00"
    " | at 9 every Monday and every Wednesday | 每周一和周三上午9点 | 每周一、三9点 | 每个星期一和星期三",
    "0 8 * * 1,3,5": "每周一三五早上8点 | 每周一三五八点 | 每周一、周三、周五 8:00"
    " | every Monday, Wednesday, and Friday at 8am",
    "0 10 * * 1,3,5": "每周一三五十点",
    "0 8 * * 1,2,3,4,5": "weekdays 8am | every weekday at 8 | mon-fri 8am | Monday to Friday at 8 | 8am on weekdays"
    " | every day from Mon through Fri at 8am | 工作日早上8点 | 每个工作日8点 | 周一到周五每天早上八点 | 周一至五8点",
    "0 10 * * 6,7": "weekends at 10 | every weekend 10am | sat-sun 10am | 每周末10点 | 每周六日上午十点",
    "0 9 * * 1,5,6,7": "fri-mon 9am",
    "0 15 * * 1": "every week on Monday at 3pm | weekly on Mon 15:00 | every Monday afternoon | 每周一下午三点",
    "0 0 * * 1": "every Sunday night at 12 | 每周日晚上12点",
    "30 7 * * *": "every day at 7:30 | daily 7:30am | every morning at half past seven | 每天早上七点半 | 每日7:30"
    " | 天天7点半",
    "0 22 * * *": "every night at 10 | everyday 22:00 | 每晚10点",
    "0 0 * * *": "every day at midnight | 每天晚上12点",
    "0 9,18 * * *": "every day at 9am and 6pm | daily at 9:00, 18:00 | 每天上午9点和下午6点 | 每天9点、18点",
    "0 9 1 * *": "every month on the 1st | the first of every month | monthly on the 1st at 9 | 每月1号"
    " | 每个月一日上午9点",
    "0 9 1,15 * *": "the 1st and 15th of every month | 每月1号和15号",
    "0 18 L * *": "the last day of every month at 6pm | 每月最后一天18点 | 每月底下午6点 | 每个月月底18:00",
    "0 9 * * 2#2": "the second Tuesday of every month | 每月第二个周二",
    "0 9 * * 5L": "last Friday of each month | 每月最后一个星期五",
    "0 9 5 3 *": "every year on March 5 | every 5th of March | 每年3月5日",
}  # fmt: skip

INTERVALS = {
    1800: "every half hour | every 30 minutes | 每半小时 | 每隔30分钟",
    3600: "every hour | hourly | 每小时 | 每个小时 | 每隔一小时",
    86_400: "every day | daily | 每天",
    172_800: "every other day | every two days | 每两天",
    604_800: "every week | 每周",
}


@pytest.mark.parametrize(("text", "moment"), rows(ONCE))
def test_a_time_that_comes_once(text, moment):
    assert read(text) == Schedule(at=ms(moment))


@pytest.mark.parametrize(("text", "cron"), rows(REPEATS))
def test_a_time_on_certain_days(text, cron):
    assert read(text) == Schedule(cron=cron)


@pytest.mark.parametrize(("text", "seconds"), rows(INTERVALS))
def test_an_interval(text, seconds):
    assert read(text) == Schedule(every=seconds)


@pytest.mark.parametrize(
    ("text", "schedule"),
    [
        ("hour", Schedule(every=3600)),
        ("小时", Schedule(every=3600)),
        ("2h", Schedule(every=7200)),
        ("every hour", Schedule(every=3600)),
        ("day at 8am", Schedule(cron="0 8 * * *")),
        ("Monday, Wednesday at 9am", Schedule(cron="0 9 * * 1,3")),
        ("month on the 1st", Schedule(cron="0 9 1 * *")),
    ],
)
def test_after_every_the_word_itself_can_be_left_out(text, schedule):
    assert read(text, repeats=True) == schedule


@pytest.mark.parametrize("text", ["in 2h", "tomorrow", "often", "9", "h", "0s", "next friday", "2027-01-31", "30 Feb"])
def test_after_every_a_single_time_is_refused(text):
    assert refusal(text, repeats=True).code != "request.two_times"


@pytest.mark.parametrize(
    ("text", "now", "choices"),
    [
        ("Monday, Wednesday at 9am", MONDAY, ["every Mon, Wed at 09:00", "2026-05-11 09:00"]),
        ("周三和周五早上8点", MONDAY, ["every Wed, Fri at 08:00", "2026-05-06 08:00"]),
        ("周末10点", MONDAY, ["every Sat, Sun at 10:00", "2026-05-09 10:00"]),
        ("next Friday", MONDAY, ["2026-05-08 09:00", "2026-05-15 09:00"]),
        ("next Monday", "05-10 14:00", ["2026-05-11 09:00", "2026-05-18 09:00"]),
        ("tomorrow at 3", MONDAY, ["2026-05-05 03:00", "2026-05-05 15:00"]),
        ("tomorrow 3:30", MONDAY, ["2026-05-05 03:30", "2026-05-05 15:30"]),
        ("周三三点", MONDAY, ["2026-05-06 03:00", "2026-05-06 15:00"]),
        ("at 8", MONDAY, ["2026-05-04 20:00", "2026-05-05 08:00"]),
        ("八点半", MONDAY, ["2026-05-04 20:30", "2026-05-05 08:30"]),
        ("Friday at midnight", MONDAY, ["2026-05-08 00:00", "2026-05-09 00:00"]),
        ("今晚2点", "05-04 00:30", ["2026-05-04 02:00", "2026-05-05 02:00"]),
        ("06/07", MONDAY, ["2026-06-07 09:00", "2026-07-06 09:00"]),
        ("2h", MONDAY, ["2026-05-04 16:00", "every 2h"]),
        ("every day at 5", MONDAY, ["every day at 05:00", "every day at 17:00"]),
        ("每天下午3点和8点", MONDAY, ["every day at 08:00, 15:00", "every day at 15:00, 20:00"]),
        ("每天晚上7:30和9:30", MONDAY, ["every day at 09:30, 19:30", "every day at 19:30, 21:30"]),
        ("May 8, 2026 at 5:30", MONDAY, ["2026-05-08 05:30", "2026-05-08 17:30"]),
        ("2026年5月8日3点半", MONDAY, ["2026-05-08 03:30", "2026-05-08 15:30"]),
        ("12点半", "05-04 23:00", ["2026-05-05 00:30", "2026-05-05 12:30"]),
        ("每隔一天", MONDAY, ["every 1d", "every 2d"]),
    ],
)
def test_what_can_be_read_in_two_ways_is_refused_with_spellings_that_work(text, now, choices):
    error = refusal(text, now)
    assert re.findall('"(.*?)"', in_language("en", str, error))[1:] == choices
    assert len({read(choice, now) for choice in choices}) == len(choices)


@pytest.mark.parametrize(
    ("text", "now", "moment"),
    [
        ("next Monday", "05-06 14:00", "05-11 09:00"),
        ("next Friday", "05-09 14:00", "05-15 09:00"),
        ("下周三", "05-10 14:00", "05-13 09:00"),
        ("at 8", "05-04 07:00", "05-04 08:00"),
        ("at 8", "05-04 21:00", "05-05 08:00"),
        ("半夜1点", "05-04 00:30", "05-04 01:00"),
        ("周三晚上1点", "05-07 00:30", "05-07 01:00"),
        ("Wednesday night at 1", "05-07 01:30", "05-14 01:00"),
        ("31号", "06-01 14:00", "07-31 09:00"),
        ("in a month", "01-31 14:00", "02-28 14:00"),
    ],
)
def test_the_present_can_settle_what_is_meant(text, now, moment):
    assert read(text, now) == Schedule(at=ms(moment))


@pytest.mark.parametrize(("text", "moment"), [("in 2 hours", "03-29 04:00"), ("tomorrow 9am", "03-30 09:00")])
def test_a_span_is_time_that_passes_and_a_time_of_day_is_on_the_clock_when_the_clocks_change(text, moment):
    assert parse_schedule(text, ms("03-29 01:00", BERLIN), BERLIN) == Schedule(at=ms(moment, BERLIN))


def test_an_offset_is_kept_even_if_the_machine_has_it_today():
    at = parse_schedule("2027-01-31 09:00 UTC+02:00", ms(MONDAY), tz.gettz("Europe/Berlin")).at
    assert at == ms("2027-01-31 08:00", BERLIN)


REFUSED = {
    "request.bad_time": "later | next week | this month | March | Monday or Tuesday | tomorrow 9am and 5pm"
    " | not tomorrow"
    " | an hour before 9am | 2 days after Friday | a week from Friday | Friday in 2 weeks | an hour ago | yesterday"
    " | 9-5"
    " | tomorrow morning at 3pm | 9:75 | at 25 | tomorrow UTC | in 2 hours at 9am | 9am UTC+99 | every"
    " | every day except Sunday"
    " | every day at 9 until Friday | weekdays 9am-5pm | twice a day | in 1.5 months | 上周三 | 下周 | 一会儿 | 半天后"
    " | 三四点"
    " | 明天上午3点到5点 | 下午25点 | 上午12点 | 差十分三点 | 农历八月十五 | 每周三天 | 每周3天 | 每周一次"
    " | 每周一二十点 | 3月后"
    " | 明天后天 | 下个月32号"
    " | every day at 9 from Monday | every weekend from Friday | every 3rd month at 9am | tomorrow 09:00-1000"
    f" | in 1h{' ' * 100}and 30m | @1893456000000",
    "request.unfit_repeat": "every 2 weeks on Monday | every other week on Friday | every second Monday | every month"
    " | every 2 days at 9am | every hour on weekdays | every Monday at 9am and Friday at 5pm"
    " | every day at 9:00 and 17:30"
    " | every day and Monday at 9 | every tomorrow | 每两周的周一 | 每周一9点和周三10点 | 每周8点 | 每3个月",
    "request.repeat_in_zone": "every day at 9am UTC+2",
    "request.short_months": "every month on the 31st | 每月30号",
    "request.past_time": "today 9am | this morning | this Monday | 今天上午9点 | 这周一 | 本月1号 | in 11 years",
}  # fmt: skip


@pytest.mark.parametrize(("text", "code"), rows(REFUSED))
def test_what_cannot_be_kept_whole_is_refused(text, code):
    assert refusal(text).code == code


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize(
    "schedule",
    [*(Schedule(cron=cron) for cron in REPEATS), Schedule(every=5400), Schedule(at=ms("05-13 03:30"))],
    ids=str,
)
def test_a_confirmation_can_be_given_back_as_a_time(schedule, language):
    assert read(in_language(language, describe_schedule, schedule, SHANGHAI)) == schedule


PIECES = sorted({piece for text, _ in rows(ONCE | REPEATS) for piece in re.findall(r"[!-~]+ ?|.", text)})


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), st.booleans())
def test_any_mix_of_the_words_is_refused_or_falls_due(text, repeats):
    try:
        schedule = read(text, repeats=repeats)
    except SamestreamError as error:
        assert error.code.startswith("request.")
    else:
        assert job_rules.next_due(schedule, ms(MONDAY), SHANGHAI) > ms(MONDAY)
