"""This module holds the plain search that recall is measured against."""

import sqlite3

from samestream.core.recall.terms import is_cjk, split_keywords, split_terms


class PlainBM25:
    """This is SQLite's BM25 over English stems and Chinese pairs of characters. Queries have no English stop words."""

    def __init__(self, messages: list[dict]) -> None:
        self._database = sqlite3.connect(":memory:")
        self._database.execute("CREATE VIRTUAL TABLE said USING fts5(id UNINDEXED, terms, tokenize=ascii)")
        rows = [(message["id"], " ".join(_stems_and_pairs(message["text"]))) for message in messages]
        self._database.executemany("INSERT INTO said VALUES (?, ?)", rows)

    def search(self, query: str, k: int) -> list[str]:
        """Return the ids of the best messages."""
        keywords = split_keywords(query)
        terms = [term for term in dict.fromkeys(_stems_and_pairs(query)) if is_cjk(term) or term in keywords]
        if not terms:
            return []
        any_term = " OR ".join(f'"{term}"' for term in terms)
        rows = self._database.execute("SELECT id FROM said WHERE said MATCH ? ORDER BY rank LIMIT ?", [any_term, k])
        return [message_id for (message_id,) in rows]

    def close(self) -> None:
        self._database.close()


def _stems_and_pairs(text: str) -> list[str]:
    return [term for term in split_terms(text) if len(term) > 1 or not is_cjk(term)]
