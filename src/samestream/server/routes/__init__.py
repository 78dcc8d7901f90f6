"""This package holds the API's routes, in a module for each subject. `server/route_table.py` says how to add one."""
