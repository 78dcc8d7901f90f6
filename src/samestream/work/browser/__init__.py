"""This package drives Chromium for the `browser` action.

`open_tabs.py` keeps a `tab.py` for each asker, `plans.py` says what a step would do, and `steps.py` does it. `gate.py`
decides what a page may send. Playwright is slow to load and may be missing, so other packages import only
`programs.py`, `step.py` and `open_tabs.py` as they load.
"""
