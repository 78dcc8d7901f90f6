"""This package finds out what an order did to files, keeps their old content, and puts it back for an undo.

`snapshot.py` copies the folders before the order, and `recording.py` compares them afterwards. `store.py` says where
the copies are and when they go, `erasing.py` carries an erase to them, and `restoration.py` undoes.
"""
