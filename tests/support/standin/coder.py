"""A coding agent on the official ACP SDK. It does what the first word of its task says."""

import asyncio
import os
import subprocess
import sys
from pathlib import Path

import acp
from acp import schema


class Coder:
    """An agent that hangs, crashes, adds files, or asks for permission to write the rest of its task into a file."""

    def on_connect(self, client):
        self._client = client

    async def initialize(self, protocol_version, **_):
        print("noise " * 50_000, file=sys.stderr)
        return schema.InitializeResponse(protocol_version=protocol_version)

    async def new_session(self, cwd, **_):
        self._folder = Path(cwd)
        return schema.NewSessionResponse(session_id="one")

    async def prompt(self, session_id, prompt, **_):
        """Do the task."""
        verb, _, text = prompt[0].text.partition(" ")
        said = schema.AgentMessageChunk(content=schema.TextContentBlock(text="Working on it."))
        await self._client.session_update(session_id, said)
        if verb == "add":
            for number in range(int(text)):
                (self._folder / f"part{number}").write_text(f"A line of part {number}.\n" * 2000)
            (self._folder / "answer").write_text("42\n")
            return schema.PromptResponse(stop_reason="end_turn")
        if verb == "draw":
            (self._folder / text).write_bytes(b"\x89PNG\0\0")
            (self._folder / "answer").write_text("42\n")
            return schema.PromptResponse(stop_reason="end_turn")
        if verb in ("hang", "crash"):
            subprocess.Popen(["sleep", text], start_new_session=True, stdin=subprocess.DEVNULL)
            (self._folder / "half").write_text("done")
            if verb == "crash":
                os._exit(3)
            await asyncio.Future()
        await self._client.session_update(
            session_id,
            schema.ToolCallStart(tool_call_id="t", title="Edit answer", kind="edit", raw_input={"text": text}),
        )
        kinds = "allow_always", "allow_once", "reject_once"
        options = [schema.PermissionOption(option_id=kind, name=kind, kind=kind) for kind in kinds]
        answer = await self._client.request_permission(session_id, schema.ToolCallUpdate(tool_call_id="t"), options)
        if answer.outcome.option_id == "allow_once":
            (self._folder / "answer").write_text(f"{text}\n")
        return schema.PromptResponse(stop_reason="end_turn")


asyncio.run(acp.run_agent(Coder()))
