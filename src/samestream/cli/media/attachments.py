import os
from collections.abc import Sequence

from samestream.core import limits
from samestream.core.api import turn
from samestream.core.media import attachments
from samestream.errors import MessageError, MessageTooLargeError


def uploads(paths: Sequence[str], before: Sequence[turn.FileUpload] = ()) -> list[turn.FileUpload]:
    found = list(before)
    for path in map(os.path.expanduser, paths):
        try:
            with open(path, "rb") as file:
                found.append(turn.FileUpload(attachments.plain_name(path), file.read(limits.FILES_BYTES + 1)))
        except OSError as error:
            raise MessageError("message.unreadable", path=path, why=error.strerror) from error
        if limits.are_too_much([len(each.data) for each in found]):
            raise MessageTooLargeError("message.files")
    return found
