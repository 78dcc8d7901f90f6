"""This module reads the files that the owner attaches to a message."""

import os
from collections.abc import Sequence

from samestream.core.api.turn import FileUpload
from samestream.core.media.attachments import safe_file_name
from samestream.core.media.file_limits import MAX_MESSAGE_FILES_BYTES, exceed_file_limits
from samestream.errors import MessageError, MessageTooLargeError


def read_attachments(paths: Sequence[str], already_attached: Sequence[FileUpload] = ()) -> list[FileUpload]:
    """Return the files that are already attached, followed by those at `paths`.

    The limits apply to all of a message's files together, and the reading stops as soon as one is passed.
    """
    attachments = list(already_attached)
    for path in paths:
        attachments.append(_read_attachment(os.path.expanduser(path)))
        sizes = [len(attachment.data) for attachment in attachments]
        if exceed_file_limits(sizes):
            raise MessageTooLargeError("message.files")
    return attachments


def _read_attachment(path: str) -> FileUpload:
    try:
        with open(path, "rb") as file:
            # One byte over the limit is enough to refuse it, however large the file is.
            return FileUpload(safe_file_name(path), file.read(MAX_MESSAGE_FILES_BYTES + 1))
    except OSError as error:
        raise MessageError("message.unreadable", path=path, why=error.strerror) from error
