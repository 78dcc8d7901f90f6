"""Plans of erases, made from lists of entries with no ledger."""

from samestream.core.erasure.plan import ErasurePlan
from samestream.core.erasure.text_matches import SoughtText


def planned(entries, *chosen, text="", form="", partial=False):
    by_seq = {each.seq: each for each in entries}

    def get_many(seqs):
        return [by_seq[seq] for seq in sorted(set(seqs)) if seq in by_seq]

    plan = ErasurePlan(lambda each: each.seq in chosen, get_many, SoughtText(text, partial=partial), form)
    for each in entries:
        plan.add(each)
    plan.close()
    return plan
