"""The fixtures of the tests that browse a stand-in for the public web."""

import pytest

from support.browsing import Browsing
from support.standin.web import Web


@pytest.fixture
def pages():
    """What the web answers, by each address without its query."""
    return {}


@pytest.fixture
def web(life, tmp_path, pages):
    with Web(tmp_path, lambda request: pages.get(request.url.partition("?")[0], (404, {}, ""))) as standin:
        standin.serve(life)
        yield standin


@pytest.fixture
def agent(life, model, web):
    return Browsing(life, model)
