"""This module holds the errors that an adapter raises, whichever service it speaks to."""
