"""Days and months that a question names. A period runs up to, but not including, its second day."""

from datetime import UTC, date, timedelta, timezone

import pytest
from dateutil.tz import tzstr

from samestream.core.recall.query_dates import extract_periods, parse_period, to_span

TODAY = date(2026, 5, 4)
HOUR = 3_600_000


def period(first, end):
    return date.fromisoformat(first), date.fromisoformat(end)


@pytest.mark.parametrize(
    "text",
    [
        "2025-03-07",
        "2025/3/7",
        "2025.03.07",
        "7 march 2025",
        "7th of mar, 2025",
        "march 7, 2025",
        "mar. 7th 2025",
        "2025年3月7日",
        "2025 年 3 月 7 号",
    ],
)
def test_a_day_is_found_however_it_is_written_and_is_taken_out_of_the_query(text):
    days, rest = extract_periods(f"bees {text} hive", TODAY)
    assert days == [period("2025-03-07", "2025-03-08")]
    assert rest.split() == ["bees", "hive"]


@pytest.mark.parametrize(
    ("text", "first", "end"),
    [
        ("february 2024", "2024-02-01", "2024-03-01"),
        ("sept 2025", "2025-09-01", "2025-10-01"),
        ("2025年12月", "2025-12-01", "2026-01-01"),
        ("today", "2026-05-04", "2026-05-05"),
        ("this morning", "2026-05-04", "2026-05-05"),
        ("今天", "2026-05-04", "2026-05-05"),
        ("yesterday", "2026-05-03", "2026-05-04"),
        ("last night", "2026-05-03", "2026-05-04"),
        ("昨晚", "2026-05-03", "2026-05-04"),
        ("day before yesterday", "2026-05-02", "2026-05-03"),
        ("前天", "2026-05-02", "2026-05-03"),
        ("last week", "2026-04-20", "2026-05-04"),
        ("上个星期", "2026-04-20", "2026-05-04"),
        ("last month", "2026-03-03", "2026-05-04"),
        ("上个月", "2026-03-03", "2026-05-04"),
    ],
)
def test_a_month_or_a_word_for_a_recent_time_is_one_period(text, first, end):
    assert extract_periods(text, TODAY) == ([period(first, end)], " ")


@pytest.mark.parametrize("text", ["7 march", "march 7", "3月7日"])
def test_a_day_without_a_year_is_sought_in_each_of_the_last_twenty(text):
    days, _ = extract_periods(text, TODAY)
    assert days == [(date(year, 3, 7), date(year, 3, 8)) for year in range(2026, 2006, -1)]


@pytest.mark.parametrize("text", ["in may", "last may", "early may", "5月"])
def test_a_month_without_a_year_is_too(text):
    days, _ = extract_periods(text, TODAY)
    assert days == [(date(year, 5, 1), date(year, 6, 1)) for year in range(2026, 2006, -1)]


def test_a_leap_day_is_sought_in_leap_years():
    days, _ = extract_periods("29 feb", TODAY)
    assert [first.year for first, _ in days] == [2024, 2020, 2016, 2012, 2008]


@pytest.mark.parametrize(
    "text", ["may i ask", "7 marchers", "31 april", "2025-13-01", "13月", "1899-12-31", "3000-01-01", "12025-03-07", ""]
)
def test_what_only_looks_like_a_date_stays_in_the_query(text):
    assert extract_periods(text, TODAY) == ([], text)


def test_a_query_can_name_several_periods():
    days, _ = extract_periods("yesterday or 2025-03-07", TODAY)
    assert days == [period("2025-03-07", "2025-03-08"), period("2026-05-03", "2026-05-04")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 may 2025 or 21 may 2025", ["or"]),
        ("2025-05-1 or 2025-05-12", ["or"]),
        ("1月 or 11月", ["or"]),
        ("1 april or 31 april", ["or", "31", "april"]),
    ],
)
def test_taking_out_a_date_does_not_cut_into_a_longer_one(text, words):
    _, rest = extract_periods(text, TODAY)
    assert rest.split() == words


def test_no_more_than_four_dates_of_one_form_count():
    days, rest = extract_periods("2025-01-01 2025-01-02 2025-01-03 2025-01-04 2025-01-05", TODAY)
    assert len(days) == 4
    assert rest.strip() == "2025-01-05"


@pytest.mark.parametrize(
    ("text", "first", "end"),
    [
        ("1999", "1999-01-01", "2000-01-01"),
        ("2025-10", "2025-10-01", "2025-11-01"),
        ("2025/2", "2025-02-01", "2025-03-01"),
        ("2030-01-01", "2030-01-01", "2030-01-02"),
        ("yesterday", "2026-05-03", "2026-05-04"),
        ("the day before yesterday", "2026-05-02", "2026-05-03"),
        ("4 may", "2026-05-04", "2026-05-05"),
        ("5 may", "2025-05-05", "2025-05-06"),
        ("12月", "2025-12-01", "2026-01-01"),
    ],
)
def test_a_bound_is_one_day_month_or_year_and_without_a_year_the_latest_that_has_begun(text, first, end):
    assert parse_period(text, TODAY) == period(first, end)


@pytest.mark.parametrize("text", ["", "soon", "1899", "3000", "2025-13", "about yesterday"])
def test_a_text_that_is_not_just_a_date_is_no_bound(text):
    assert parse_period(text, TODAY) is None


@pytest.mark.parametrize(("zone", "start"), [(UTC, 24 * HOUR), (timezone(timedelta(hours=8)), 16 * HOUR)])
def test_a_span_runs_from_midnight_to_midnight_in_the_owners_zone(zone, start):
    assert to_span(period("1970-01-02", "1970-01-04"), zone) == (start, start + 48 * HOUR)


def test_the_day_on_which_the_clocks_go_forward_has_23_hours():
    start, end = to_span(period("2026-03-29", "2026-03-30"), tzstr("GMT0BST,M3.5.0/1,M10.5.0"))
    assert end - start == 23 * HOUR
