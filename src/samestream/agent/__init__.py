"""The agent: the turn loop, sleep, tools and prompts. Start reading at `turn/loop.py`."""
