"""This package talks to language models.

Each API has a module that turns a transcript into a request and reads the streamed answer. `model.py` lists them.
Which model to ask is decided in `core.models`, not here.
"""
