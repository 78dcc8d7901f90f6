"""This package reads times in English and Chinese words. `work/time_parser.py` is the way in.

It is a grammar of our own, because the libraries for this skip the words that they do not know, and so set a wrong
time in silence. Here every word must be read, and the parts must fit together in just one way.
"""
