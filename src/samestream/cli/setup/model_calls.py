"""This module lets a command call a model. Commands are synchronous, and models are not."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import TypeVar

from samestream.models.model import Model

Result = TypeVar("Result")


def call_model(model: Model, call: Callable[[Model], Awaitable[Result]]) -> Result:
    """Run `call(model)` in an event loop of its own. Close the model afterwards, as its connections need that loop."""

    async def call_and_close() -> Result:
        """Close the model even if the call fails."""
        try:
            return await call(model)
        finally:
            await model.close()

    return asyncio.run(call_and_close())
