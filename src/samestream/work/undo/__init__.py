"""This package finds out what an order did to files, keeps their old content, and puts it back for an undo.

`snapshot.py` watches the folders, `store.py` says where the copies are and when they go, and `restoration.py` undoes.
"""
