"""The rules for files, pictures and recordings that come with a message or go with a reply."""
