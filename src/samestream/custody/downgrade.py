"""This module writes a backup of the persona as it was before the last upgrade, for the earlier release to restore."""

from pathlib import Path

from samestream.core.entries import EntryDraft, Erase, Seal
from samestream.core.ledger import chain
from samestream.custody import backup_writer
from samestream.custody.ledger_source import LedgerSource, scratch_source
from samestream.custody.omissions import Omissions
from samestream.custody.progress import Report
from samestream.custody.surviving_entries import lost_revocations
from samestream.errors import SamestreamError
from samestream.home.folder import Home
from samestream.home.signing_keys import load_key
from samestream.ledger.spare import Spare
from samestream.ledger.store import seq_pages


def write_backup_before_upgrade(home: Home, path: Path, passphrase: str, omissions: Omissions, report: Report) -> None:
    """Write the entries from before the last migration, with today's files. What was erased or revoked stays so."""
    upgrade = Spare(home).last_upgrade()
    if not upgrade:
        raise SamestreamError("backup.no_upgrade")
    revision, last_seq = upgrade
    backup_writer.require_free_path(home, path)

    with scratch_source(home, upto=last_seq) as (scratch, flaws):
        assert flaws
        key = load_key(home.persona_key)
        if key.public != flaws.key:
            raise SamestreamError("backup.key_since_upgrade")
        # The erases that took these bodies are of the newer release, so the older one needs its own.
        erases = [EntryDraft(Erase(), "owner", tuple(page), "shared") for page in seq_pages(sorted(flaws.bodiless))]
        additions = [*erases, *lost_revocations(home, scratch)]
        if additions:
            scratch.append(additions)
            scratch.append([EntryDraft(Seal(key.sign(chain.seal_statement(scratch.head))))])
        pieces = backup_writer.pack_home(home, LedgerSource(scratch), omissions, report, revision)
        backup_writer.write_checked(path, pieces, passphrase, omissions, report)
