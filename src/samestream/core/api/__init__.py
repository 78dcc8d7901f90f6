"""The types that cross the HTTP API, in one module for each subject. The resident and its clients share them.

Their docstrings are published in the OpenAPI document, so the fields are explained there and not in comments.
"""
