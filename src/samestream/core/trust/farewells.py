"""This module recognises a message that is only a closing phrase, such as "OK, let's wrap up for today"."""
