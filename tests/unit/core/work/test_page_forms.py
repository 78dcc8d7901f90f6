"""Which changes of a page leave an approval standing, and which of its lines an order shows."""

import pytest

from samestream.core.work.page_forms import lines_with_amounts, only_clocks_differ


@pytest.mark.parametrize(
    ("before", "after", "seconds", "expected"),
    [
        ("Held for 10:00. £30", "Held for 9:15. £30", 45, True),
        ("It is 13:59:58", "It is 14:00:03", 5, True),
        ("It is 13:59", "It is 14:02", 150, True),
        ("剩余14分59秒", "剩余13分9秒", 110, True),
        ("Held for 10:00. £30", "Held for 9:15. £75", 45, False),
        ("Your slot is 10:00", "Your slot is 11:00", 20, False),
        ("Your slot is 10:00", "Your slot is 10:30", 300, False),
        ("£30.00", "£30.05", 5, False),
        ("Held for 0:05", "Expired", 5, False),
    ],
)
def test_only_a_time_that_has_kept_pace_counts_as_a_clock(before, after, seconds, expected):
    assert only_clocks_differ(before, after, seconds) is expected


def test_the_lines_with_amounts_are_the_last_few():
    assert lines_with_amounts("Pay in €\n2 kettles\nTotal: $60\n运费 8 元") == ["Total: $60", "运费 8 元"]
    assert lines_with_amounts("\n".join(f"£{number}" for number in range(20)))[0] == "£14"
