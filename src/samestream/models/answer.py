"""This module holds `Answer`, in which a model's text, tool calls and reasoning are collected as they stream in."""
