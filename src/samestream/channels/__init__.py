"""This package connects the persona to chat apps.

The modules at the top are the same for every app. `hub` runs a `channel` for each configured app, `receiver` deals
with what is said there, and `delivery` sends the replies.

Each app has a folder, which is a thin adapter. An app has those of these files that it needs:

- `bot.py` holds the class that follows `adapter.Adapter`.
- `api.py` calls the service's HTTP API, and turns its failures into `ChannelError`.
- `messages.py` turns the service's events into `ChatMessage`.
- `markup.py` turns a reply into the service's own format.
- `sockets.py` keeps the live connection.
- `history.py` reads what was said while the bot was not connected.
"""
