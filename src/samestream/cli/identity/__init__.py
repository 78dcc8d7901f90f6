"""This package holds the commands that let other machines, chat apps, browsers and coding tools reach the persona."""
