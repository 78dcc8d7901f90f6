"""This module makes and reads the code with which a new device is paired."""
