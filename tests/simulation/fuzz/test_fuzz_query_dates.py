"""Fuzzes the periods that a query names. Any input gives a value or a SamestreamError, and soon."""

from datetime import date

from hypothesis import given

from samestream.core.recall import query_dates, terms
from support.fuzzing import ZONES, bounded, phrases, tried


@tried(70)
@given(phrases("in of last week may sept 29 feb th , - / . 年 月 日 昨天 1899 1900 2027 2999 9999"), ZONES)
def test_periods(text, zone):
    folded = terms.fold_text(text)
    today = date(2027, 3, 1)
    with bounded():
        for days in filter(
            None, [*query_dates.extract_periods(folded, today)[0], query_dates.parse_period(folded, today)]
        ):
            start, end = query_dates.to_span(days, zone)
            assert start < end
