"""This package turns the bytes of documents, pictures and speech into what a model can take.

`reader_process.read_file` is the one way in, for an attachment, a file that the agent reads, and an address.
"""
