"""Long random replies are cut to Discord's limit, and lose nothing."""

from hypothesis import given, settings
from hypothesis import strategies as st

from samestream.core.channels import discord_markdown, styled_text
from samestream.core.channels.markdown_parser import parse_markdown
from support.standin.discord_text import plain, units

FAMILY = "👩‍👩‍👧"  # This is one emoji, made of five code points.


def parts(text, markdown=True):
    return list(
        discord_markdown.write_pieces(parse_markdown(text) if markdown else styled_text.StyledText(text, []), 2000)
    )


@settings(max_examples=30)
@given(
    st.lists(
        st.tuples(
            st.sampled_from(
                [FAMILY, "___", "\\", " " * 9, "\n", "字", "**b** ", "`c` ", "> ", "[l](http://x.test/a) ", "\n```\n"]
            ),
            st.sampled_from([1, 3, 250, 700]),
        ),
        max_size=4,
    )
)
def test_every_part_fits_and_no_word_or_emoji_is_lost(runs):
    text = "".join(piece * times for piece, times in runs)
    for markdown, shown in ((True, parse_markdown(text).text), (False, text)):
        found = parts(text, markdown)
        for part in found:
            assert part.strip()
            assert units(part) <= 2000
        assert "".join("".join(map(plain, found)).split()) == "".join(shown.split())
        assert sum(each.count(FAMILY) for each in found) == shown.count(FAMILY)
