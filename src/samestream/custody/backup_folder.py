"""This module keeps the folder of backups that the config names: it adds new ones, and deletes the oldest."""
