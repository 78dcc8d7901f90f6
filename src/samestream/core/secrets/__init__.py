"""Recognising keys in a text by their formats, and the placeholders that stand for them."""
