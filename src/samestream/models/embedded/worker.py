"""The model's process: get the file, serve it on loopback, and end when the parent does.

It reads one JSON line from stdin, and writes JSON lines to stdout: progress, notices, then `ready` or `error`.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any

import httpx2
import psutil
from huggingface_hub.errors import HfHubHTTPError

from samestream.errors import SamestreamError
from samestream.models.embedded import catalogue, hub

REFUSALS = (401, 403, 404, 451)


def runtime() -> Any:
    try:
        import xllamacpp
    except ImportError as error:
        raise SamestreamError(
            "embedded.libgomp" if "libgomp" in str(error) else "embedded.runtime", why=error
        ) from error
    return xllamacpp


def cores() -> int:
    """Real cores, since a second thread on one gains little; but a small virtual machine does gain from its two."""
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(usable, max(psutil.cpu_count(logical=False) or usable, 2))


def candidates(named: str | None) -> list[str]:
    return [named] if named else catalogue.suited(psutil.virtual_memory().total / 2**30, cores())


def at_hand(names: list[str]) -> tuple[str, Path] | None:
    """A model that is already here comes first, so that a start needs no network."""
    for name in names:
        if path := hub.on_disk(name):
            return name, path
        if hub.is_path(name):
            raise SamestreamError("embedded.no_file", name=name)
    return None


class Worker:
    def __init__(self) -> None:
        self._parent = os.fdopen(os.dup(1), "w", buffering=1)
        os.dup2(2, 1)  # whatever llama.cpp prints goes to the log
        self._metered = 0.0

    def send(self, **message: object) -> None:
        print(json.dumps(message, default=str), file=self._parent)

    def meter(self, label: str, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._metered > 0.2:
            self._metered = time.monotonic()
            self.send(progress=[label, done, total])

    def download(self, names: list[str]) -> tuple[str, Path]:
        for name in names:
            try:
                return name, hub.obtain(name, self.meter)
            except HfHubHTTPError as error:
                if (status := error.response.status_code) not in REFUSALS:
                    raise
                if name == names[-1]:
                    raise SamestreamError("embedded.refused", name=name, status=status) from error
                self.send(notice="embedded.next", facts={"name": name, "status": status})
            except hub.NoModelFile as error:
                raise SamestreamError("embedded.no_gguf", name=name) from error
        raise AssertionError("the smallest candidate suits every machine")

    def serve(self, named: str | None, window: int | None, key: str) -> Any:
        xllamacpp, names = runtime(), candidates(named)
        try:
            name, path = at_hand(names) or self.download(names)
        except (OSError, ValueError, httpx2.HTTPError) as error:
            raise SamestreamError("embedded.download", why=str(error).split("\n")[0] or type(error).__name__) from error
        self.send(notice="embedded.loading", facts={"name": name})
        params = xllamacpp.CommonParams()
        params.model.path = str(path)
        params.n_ctx, params.n_parallel = window or catalogue.window_for(name), 1
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = cores()
        params.api_keys, params.ui, params.endpoint_slots = [key], False, False
        params.cache_ram_mib, params.enable_reasoning = 0, 0
        params.sampling.temp = 0.6  # small models wander at llama.cpp's own 0.8
        params.verbosity = 1  # errors only: more would put prompts in the log
        try:
            server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise SamestreamError("embedded.unloadable", name=name) from error
        url = server.listening_address
        facts = httpx2.get(f"{url}/props", headers={"Authorization": f"Bearer {key}"}, trust_env=False).json()
        tools = bool(facts["chat_template_caps"]["supports_tools"])
        window = facts["default_generation_settings"]["n_ctx"]
        self.send(ready={"url": f"{url}/v1", "model": Path(name).name, "window": window, "tools": tools})
        return server


def _end_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    worker, order = Worker(), json.loads(sys.stdin.readline())
    watch = threading.Thread(target=_end_with_parent, daemon=True)
    watch.start()
    try:
        _server = worker.serve(**order)
    except SamestreamError as error:
        worker.send(error=error.code, facts=getattr(error.words, "facts", {}))
        os._exit(1)
    watch.join()


if __name__ == "__main__":
    main()
