"""This runs a real resident whose embedded model is a stand-in that loads until a file appears.

Its arguments are that stand-in's address, the file, and the address of a stand-in for OpenAI's own servers.
"""

import asyncio
import json
import sys
from asyncio.subprocess import PIPE
from dataclasses import replace

from samestream.models import model
from samestream.models.embedded.model import EmbeddedModel
from samestream.server import serve

WORKER = """
import os, sys, time
while not os.path.exists(sys.argv[1]):
    time.sleep(0.05)
print(sys.argv[2], flush=True)
sys.stdin.read()
"""
url, loaded_file, cloud_url = sys.argv[1:]
ready = json.dumps({"ready": {"url": url, "model": "stand-in", "window": 32_000, "tools": True}})


async def spawn_worker(_):
    return await asyncio.create_subprocess_exec(
        sys.executable, "-c", WORKER, loaded_file, ready, stdin=PIPE, stdout=PIPE
    )


for api, wire in model.WIRES.items():
    if wire.base_url.startswith("https:"):
        model.WIRES[api] = replace(wire, base_url=cloud_url)
EmbeddedModel._spawn_worker = spawn_worker
serve.main()
