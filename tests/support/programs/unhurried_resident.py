"""This runs a real resident that indexes nothing in the background, so that a test can meet one that is halfway."""

import asyncio

from samestream.resident.memory.hand_edits import HandEdits
from samestream.server import serve

HandEdits.run = lambda _: asyncio.Event().wait()
serve.main()
