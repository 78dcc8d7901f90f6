"""Providers. Each turns a transcript into a request, and a stream into an answer."""
