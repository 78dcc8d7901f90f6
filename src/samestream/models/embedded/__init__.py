"""This package runs a local model with llama.cpp, in a process of its own.

`model.py` is the resident's side. The other modules run in the child process, whose entry point is `worker.py`.
"""
