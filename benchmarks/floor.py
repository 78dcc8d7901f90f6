"""This module measures the least that a turn can cost: three synced commits and one HTTP request."""

import hashlib
import sqlite3
import time

import httpx2

from support.standin import Answer
from talk import Talk, compact

WARM_UP_TURNS = 20


class Floor:
    """The floor repeats the last turn of `talk` with plain sqlite3 and plain httpx2."""

    def __init__(self, talk: Talk) -> None:
        self.model = talk.model
        self.body = compact(talk.request).encode()
        assert len(self.body) == int(talk.headers["content-length"]), "not the bytes that Samestream sent"
        text, answer = talk.history[-1]
        self.rows = (text.encode(), hashlib.sha256(self.body).digest(), answer.encode())
        self.answer = Answer(answer)
        self.client = httpx2.Client(trust_env=False, limits=httpx2.Limits(keepalive_expiry=None))
        self.request = self.client.build_request(
            "POST",
            f"{self.model.url}/chat/completions",
            content=self.body,
            headers={"content-type": "application/json"},
        )
        self.database = sqlite3.connect(talk.agent.home.with_name("floor.db"), isolation_level=None)
        # A sync costs more while the journal grows. A ledger's has long reached its size, and is written over.
        self.database.executescript("""
            PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA fullfsync=ON;
            CREATE TABLE entries (seq INTEGER PRIMARY KEY, content BLOB);
            INSERT INTO entries (content) VALUES (zeroblob(4200000));
            PRAGMA wal_checkpoint(RESTART);
        """)
        self.commits: list[float] = []
        self.requests: list[float] = []
        for _ in range(WARM_UP_TURNS):
            self.turn()
        self.commits = []
        self.requests = []

    def turn(self) -> float:
        """Return the seconds of one turn's commits and request, in the order in which a real turn makes them."""
        self.model.default = self.answer
        message, digest, answer = self.rows
        before = self._commit(message) + self._commit(digest)
        request = self._exchange()
        after = self._commit(answer)
        self.commits.append(before + after)
        self.requests.append(request)
        return before + request + after

    def _commit(self, content: bytes) -> float:
        start = time.perf_counter()
        self.database.execute("INSERT INTO entries (content) VALUES (?)", (content,))
        return time.perf_counter() - start

    def _exchange(self) -> float:
        """Send the request, and return the seconds that it took outside the stand-in."""
        busy = self.model.busy
        start = time.perf_counter()
        response = self.client.send(self.request)
        seconds = time.perf_counter() - start - (self.model.busy - busy)
        assert response.content.rstrip().endswith(b"[DONE]"), response.text
        self.model.requests.pop()
        self.model.headers.pop()
        return seconds

    def close(self) -> None:
        self.client.close()
        self.database.close()
