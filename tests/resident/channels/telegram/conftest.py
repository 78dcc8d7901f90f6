"""The fixture that the tests of Telegram share."""

import pytest

from support.telegram_chats import connect


@pytest.fixture
def bot(life, model, telegram):
    connect(life, model, telegram)
    return telegram
