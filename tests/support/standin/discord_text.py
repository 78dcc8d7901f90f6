"""How Discord measures and shows the text of a message."""

import re


def units(text):
    return len(text.encode("utf-16-le")) // 2


def plain(content):
    """Return a message as a reader sees it, without the styles."""
    marks = r"(?s)\\([^\w\s]|_)|```[\w+#.-]*\n(.*?)\n```|`` (.+?) ``|`([^`]+)`|\[([^\]]*)\]\(<[^>]*>\)|<(http[^>]+)>"
    marks += r"|(https?://[^\s<*]+)|\*|~~|(?m:^> )"
    return re.sub(marks, lambda found: found[found.lastindex] if found.lastindex else "", content).replace("\u200b", "")
