"""This is the embedded model's process. It gets the model's file, serves it on loopback, and ends with its parent.

It reads one line of JSON from stdin: `named` is the model, if the owner has named one, `window` is its window, if they
have set one, and `key` is the key that requests must bring. It writes lines of JSON to stdout: any number of `progress`
and `notice` messages, and then either `ready` or `error`.
"""

import json
import os
import sys
import threading
import time
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import psutil
from huggingface_hub.errors import HfHubHTTPError

from samestream.errors import SamestreamError
from samestream.models.embedded import catalogue, hub

# With these statuses the hub refuses one model, so another is worth trying.
REFUSAL_STATUSES = (401, 403, 404, 451)
PROGRESS_INTERVAL_SECONDS = 0.2
TEMPERATURE = 0.6  # Small models lose the thread at llama.cpp's default of 0.8.
LOG_ERRORS_ONLY = 1  # At any higher verbosity, llama.cpp would write prompts to the log.
BYTES_PER_GB = 2**30
STDOUT_FD = 1
STDERR_FD = 2


class ModelFile(NamedTuple):
    """This holds the name under which a model was asked for, and its file on this machine."""

    name: str
    path: Path


def import_runtime() -> Any:
    """Import and return the llama.cpp library, or explain why it cannot be loaded."""
    try:
        import xllamacpp
    except ImportError as error:
        if "libgomp" in str(error):
            raise SamestreamError("embedded.libgomp", why=error) from error
        raise SamestreamError("embedded.runtime", why=error) from error
    return xllamacpp


def list_candidates(configured_name: str | None) -> list[str]:
    """Return the models to try in order: the one that the owner has named, or else those that suit this machine."""
    if configured_name:
        return [configured_name]
    memory_gb = psutil.virtual_memory().total / BYTES_PER_GB
    return catalogue.models_for_machine(memory_gb, _count_cores())


def find_local_model(names: list[str]) -> ModelFile | None:
    """Return the first of these models that is on this machine already, so that a start needs no network."""
    for name in names:
        path = hub.find_on_disk(name)
        if path:
            return ModelFile(name, path)
        if hub.is_path(name):
            raise SamestreamError("embedded.no_file", name=name)
    return None


class Worker:
    """This gets a model and starts its server, and tells the parent how that goes."""

    def __init__(self) -> None:
        # Messages go out on a copy of stdout. Stdout itself then leads to the log, for whatever llama.cpp prints.
        self._parent = os.fdopen(os.dup(STDOUT_FD), "w", buffering=1)
        os.dup2(STDERR_FD, STDOUT_FD)
        self._last_progress_at = 0.0

    def send(self, **message: object) -> None:
        print(json.dumps(message, default=str), file=self._parent)

    def serve(self, configured_name: str | None, window: int | None, key: str) -> Any:
        """Start the server, send `ready`, and return the server, which runs for as long as it is referred to."""
        xllamacpp = import_runtime()
        model = self._find_or_download(list_candidates(configured_name))
        self.send(notice="embedded.loading", facts={"name": model.name})
        params = xllamacpp.CommonParams()
        _configure(params, model.path, window or catalogue.window_for(model.name), key)
        try:
            server = xllamacpp.Server(params)
        except RuntimeError as error:
            raise SamestreamError("embedded.unloadable", name=model.name) from error
        self._send_ready(server.listening_address, model.name, key)
        return server

    def _find_or_download(self, names: list[str]) -> ModelFile:
        try:
            return find_local_model(names) or self._download_first(names)
        except (OSError, ValueError, httpx2.HTTPError) as error:
            first_line = str(error).split("\n")[0]
            raise SamestreamError("embedded.download", why=first_line or type(error).__name__) from error

    def _download_first(self, names: list[str]) -> ModelFile:
        """Download the first of these models that the hub does not refuse."""
        for name in names:
            try:
                return ModelFile(name, hub.download_model(name, self._send_progress))
            except HfHubHTTPError as error:
                status = error.response.status_code
                if status not in REFUSAL_STATUSES:
                    raise
                if name == names[-1]:
                    raise SamestreamError("embedded.refused", name=name, status=status) from error
                self.send(notice="embedded.next", facts={"name": name, "status": status})
            except hub.NoModelFileError as error:
                raise SamestreamError("embedded.no_gguf", name=name) from error
        raise AssertionError("the smallest candidate suits every machine")

    def _send_progress(self, label: str, done: int, total: int) -> None:
        if done == total or time.monotonic() - self._last_progress_at > PROGRESS_INTERVAL_SECONDS:
            self._last_progress_at = time.monotonic()
            self.send(progress=[label, done, total])

    def _send_ready(self, url: str, name: str, key: str) -> None:
        """Ask the server what the loaded model can really take, and tell the parent."""
        response = httpx2.get(f"{url}/props", headers={"Authorization": f"Bearer {key}"}, trust_env=False)
        properties = response.json()
        tools = bool(properties["chat_template_caps"]["supports_tools"])
        window = properties["default_generation_settings"]["n_ctx"]
        self.send(ready={"url": f"{url}/v1", "model": Path(name).name, "window": window, "tools": tools})


def main() -> None:
    """Serve the model that the parent asks for, until the parent ends."""
    worker = Worker()
    request = json.loads(sys.stdin.readline())
    # The watch begins first, so that a long download also ends with the parent.
    parent_watch = threading.Thread(target=_exit_with_parent, daemon=True)
    parent_watch.start()
    try:
        _server = worker.serve(request["named"], request["window"], request["key"])
    except SamestreamError as error:
        worker.send(error=error.code, facts=getattr(error.phrase, "facts", {}))
        os._exit(1)
    parent_watch.join()


def _exit_with_parent() -> None:
    """Wait for the end of stdin, which comes however the parent ends, and then exit at once."""
    sys.stdin.read()
    os._exit(0)


def _configure(params: Any, path: Path, window: int, key: str) -> None:
    """Set llama.cpp up to answer one request at a time, for whoever has the key, and to offer nothing else."""
    params.model.path = str(path)
    params.n_ctx = window
    params.n_parallel = 1
    threads = _count_cores()
    params.cpuparams.n_threads = threads
    params.cpuparams_batch.n_threads = threads
    params.api_keys = [key]
    params.ui = False
    params.endpoint_slots = False
    params.cache_ram_mib = 0
    params.enable_reasoning = 0
    params.sampling.temp = TEMPERATURE
    params.verbosity = LOG_ERRORS_ONLY


def _count_cores() -> int:
    """Count the cores that are worth a thread each.

    These are the physical cores, since a second thread on one gains little. A small virtual machine does gain from
    its two threads, though, so two are used if there are two.
    """
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else (os.cpu_count() or 1)
    physical = psutil.cpu_count(logical=False) or usable
    return min(usable, max(physical, 2))


if __name__ == "__main__":
    main()
