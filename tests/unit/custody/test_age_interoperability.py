"""Another implementation of age reads the files that ours writes."""

import io
import random

import pyrage
import pytest

from samestream.custody import age_encryption


@pytest.mark.parametrize("size", [0, age_encryption.CHUNK_BYTES, 2 * age_encryption.CHUNK_BYTES + 1])
def test_another_age_reads_what_is_written(size):
    data = random.Random(size).randbytes(size)
    ours = b"".join(age_encryption.encrypt([data[:7], data[7:]], "口令", 2))
    assert pyrage.passphrase.decrypt(ours, "口令")[:size] == data
    assert b"".join(age_encryption.decrypt(io.BytesIO(ours), "口令"))[:size] == data
