"""This module holds one step in the browser, as the rest of this package is given it."""

from typing import NamedTuple


class Step(NamedTuple):
    """A step opens an address, or else works on the open page, or else only looks at it."""

    url: str
    private: bool
    fill: dict[str, str]
    click: str
    press: str
    submit: str
    part: int
    screenshot: bool

    @property
    def touches_page(self) -> bool:
        return bool(self.fill or self.click or self.press or self.submit)
