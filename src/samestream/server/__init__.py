"""This package holds the resident's HTTP API, and the process that serves it.

Each route is declared beside its handler in `routes/`. A request passes `guard.py`, and then `endpoints.py` parses it
and calls the handler. `openapi.py` describes the same declarations for other programs.
"""
