"""The ten promises of the design, checked after each step of a year against what that step has added."""

import json
import re
from collections import Counter

from samestream.agent.models import past_requests
from samestream.core.ledger import chain
from samestream.core.memory import lineage, note_format, versions
from samestream.core.trust import visits
from samestream.custody import ledger_access
from samestream.home.folder import Home
from samestream.memory.files import default_text
from support.life import dumped, extends
from support.simulation.canaries import Terms
from support.simulation.note_keeper import DOOMED, FACT, facts_in, notes_in, said_by_user

# The model proposes this as a symbol, and nobody has said it.
UNSAID = "⛵"
REWRITES = ("instructions", "manner", "drop", "trim", "sleep")  # These change one bench only.
REMOVALS = ("erase", "forget", "seclusion")
NEW_GENERATIONS = ("handover", "recovery")
SUMMARY = re.compile(r"\[Summary of earlier talk.*?\[End of summary", re.DOTALL)
# An erased body is an empty row in the copy that erased it, and has no row in a later copy.
ROWS = """SELECT entries.*, nullif(salt, x''), nullif(content, x'')
    FROM entries LEFT JOIN bodies USING (seq) ORDER BY seq"""


class Broken(AssertionError):
    """A promise does not hold."""

    pass


def demand(holds, promise, why):
    if not holds:
        raise Broken(f"promise {promise}: {why}")


def goes_on(later, earlier):
    """Tell whether a request extends the one before it. A message that got no answer may be merged with the next."""
    *before, last = earlier["messages"]
    if not extends(later, earlier | {"messages": before}) or len(later["messages"]) <= len(before):
        return False
    now = later["messages"][len(before)]
    return now["role"] == last["role"] and words(now["content"]).startswith(words(last["content"]))


def words(content):
    return content if isinstance(content, str) else "\n".join(each.get("text") or each["content"] for each in content)


class Promises:
    """This checks a year from outside. `new` holds the entries that the latest step has added."""

    def __init__(self, year):
        self.year = year
        self.entries = {}
        self.rows = []
        self.kinds = set()
        self.messages = {}
        self.asked = {}
        self.receipt = None
        self.pid = None
        self.paths = set()
        self.doomed = set()
        self.answered = 0
        self.is_quiet = False
        # The comparisons are counted by promise, so that a test can tell when a check has had nothing to look at.
        self.compared = Counter()

    def check(self, heard):
        """Check all ten promises. `heard` is what the models and the rooms got during the step."""
        year = self.year
        self.heard = heard
        with ledger_access.open_for_reading(Home(year.life.path)) as self.ledger:
            self.new = self.ledger.after(len(self.entries), 10**6)
            self.entries |= {entry.seq: entry for entry in self.new}
            self.kinds |= {entry.kind for entry in self.new}
            self.nothing_accepted_is_lost()
            self.history_is_never_rewritten()
            self.the_model_knows_no_more_than_the_owner_can_see()
            self.the_prefix_is_stable()
            self.models_propose_and_code_decides()
            self.every_memory_has_a_source()
            self.one_writer()
            self.no_pretending()
            self.idle_is_free()
            self.a_failed_side_turn_changes_nothing()
            self.a_correction_is_final()
        self.what_is_forbidden_is_not_in_the_request()
        assert not year.world.log.exists(), year.world.log.read_text()
        assert not [why for app in year.apps for why in app.refused]

    def added(self, *kinds):
        return [entry for entry in self.new if entry.kind in kinds]

    def nothing_accepted_is_lost(self):
        """Each message is stored once, and has a reply where it came from. The year has waited for all to end."""
        year = self.year
        for entry in [each for each in self.added("message") if each.actor != "resident"]:
            number = len(self.messages)
            self.messages[entry.seq] = number
            demand(number < len(year.said), 1, f"#{entry.seq} was never sent, or is stored twice")
            if entry.body:
                demand(year.said[number].strip() in entry.body.text, 1, f"#{entry.seq} has other words")
                files = [file.body.text for file in self.added("file") if file.body and entry.seq in file.cites]
                demand("".join(files) == year.attached[number], 1, f"#{entry.seq} has other files")
        demand(len(self.messages) == len(year.said), 1, "a message is not on the ledger")
        ends = Counter(seq for entry in self.added("reply", "failure") for seq in entry.cites)
        for entry in self.added("message"):
            demand(ends[entry.seq] == 1, 1, f"#{entry.seq} has {ends[entry.seq]} answers")
        for entry in [each for each in self.added("failure") if each.body]:
            excused = year.current_move in ("outage", "refuse_for_a_while") or (
                year.current_move in ("revoke", "set") and entry.body.cause == "closed"
            )
            demand(excused, 1, f"#{entry.seq} is {entry.body}, and nothing was done to cause a failure")
            demand(entry.body.cause not in ("crashed", "lost"), 1, f"#{entry.seq} is {entry.body}")
        chats = {(app, group): dumped(app.received(group)) for app in year.apps for group in (None, app.GROUP)}
        for entry in [each for each in self.added("reply") if each.body and each.cites[-1] in self.messages]:
            for mark in re.findall(r"rpl\d+q", entry.body.text):
                got = [chat for chat, texts in chats.items() if mark in texts]
                asked = year.places.get(self.messages[entry.cites[-1]])
                expected = [asked] if asked else []
                is_local = "local" in entry.audience or (year.private_is_local and "private" in entry.audience)
                if asked and is_local:
                    demand(f"#{entry.seq}" in chats[asked], 1, f"{asked} is not told that #{entry.seq} waits")
                    expected = []
                demand(got == expected, 1, f"#{entry.seq} was asked for in {asked} and went to {got}")
                if asked:
                    self.compared[1] += 1

    def history_is_never_rewritten(self):
        """Bodies go only under a mark, and that comes of the owner's erase or of an instant visit's close."""
        erased = set()
        for entry in self.added("erase"):
            erased |= set(entry.cites)
            within = {self.terms(self.entries[seq].visit).scope for seq in entry.cites if entry.actor != "owner"}
            wished = self.year.erasing if entry.actor == "owner" else within == {"instant"}
            demand(wished, 2, f"nobody asked for the erase #{entry.seq}")
            if entry.actor != "owner":
                continue
            for seq in self.messages.keys() & entry.cites:
                number = self.messages[seq]
                whole = self.year.said[number] + self.year.attached[number] + self.year.briefs.get(number, "")
                demand(any(text in whole for text in wished), 2, f"the erase of {wished} takes #{seq} too")
                self.compared[2] += 1
        before = self.rows
        self.rows = self.year.life.sql(ROWS)
        demand(len(self.rows) >= len(before), 2, "entries are gone")
        for old, new in zip(before, self.rows, strict=False):
            expected = (*old[:-2], None, None) if old[0] in erased else old
            demand(new == expected, 2, f"#{old[0]} has changed")
        demand(all(entry.body or entry.seq in erased for entry in self.new), 2, "a body is gone without a mark")

    def the_model_knows_no_more_than_the_owner_can_see(self):
        """Whatever a model got is shown again to the letter, unless an erase has come since."""
        self.shown = [(entry, past_requests.replay(self.ledger, entry.seq)) for entry in self.added("model_request")]
        erased = max((entry.seq for entry in self.added("erase")), default=0)
        blurred = [entry for entry, shown in self.shown if not shown.exact]
        demand(all(entry.seq < erased for entry in blurred), 3, f"{[e.seq for e in blurred]} cannot be shown again")
        exact = {}
        for entry, shown in self.shown:
            if shown.exact:
                exact.setdefault(dumped(shown.request), []).append(entry)
        for heard in [each for each in self.heard if each.text.startswith('{"')]:
            askers = exact.get(heard.text)
            if askers:
                # The request may have been cancelled, and the next one made, before the stand-in read it.
                request = askers.pop(0)
                heard.visit = request.visit
                self.compared["3: side turns" if self.is_later_step(request) else 3] += 1
            else:
                demand(blurred, 3, f"{heard.model} got a request that the ledger does not give")
                blurred.pop()

    def is_later_step(self, request):
        """Tell whether a request is of a side turn that has already made calls."""
        errand = request.body.errand
        return bool(errand) and any(self.entries[seq].bench == errand for seq in range(errand, request.seq))

    def the_prefix_is_stable(self):
        """Each request extends the one before it, unless an entry between them says why not.

        For a chat request that is its visit's last one to that model. For a side turn's it is the last step, and for
        the first step it is the last chat request, if the side turn shows the whole bench.
        """
        for entry, shown in self.shown:
            chat = (entry.visit, entry.body.model)
            errand = self.entries.get(entry.body.errand)
            if not errand and entry.body.purpose == "chat":
                self.require_prefix(entry, shown, self.asked.pop(chat, None), 4)
                if shown.exact and not entry.body.drop:
                    self.asked[chat] = entry.seq, shown.request
            elif errand and errand.body and errand.body.with_tools and shown.exact:
                if errand.seq in self.asked:
                    self.require_prefix(entry, shown, self.asked[errand.seq], "4: side turns")
                elif not errand.body.first and errand.body.last > self.asked.get(chat, (0,))[0]:
                    self.require_prefix(entry, shown, self.asked.get(chat), "4: first steps")
                self.asked[errand.seq] = entry.seq, shown.request

    def require_prefix(self, entry, shown, before, promise):
        """Compare a request with the one `before` it, which is given as its seq and its body."""
        if not before or not shown.exact or entry.body.drop:
            return
        since, earlier = before
        between = [self.entries[seq] for seq in range(since, entry.seq)]
        on_bench = [each for each in between if each.bench == entry.bench]
        why = [each for each in between if each.kind in REMOVALS] + [each for each in on_bench if each.kind in REWRITES]
        first = [each for each in on_bench if each.kind in ("recall", "remark", "reply")][:1]
        # After a failover, a recall goes before the unanswered message.
        why += [each for each in first if each.kind == "recall"]
        if not why:
            demand(goes_on(shown.request, earlier), promise, f"#{entry.seq} breaks with #{since}")
            self.compared[promise] += 1

    def what_is_forbidden_is_not_in_the_request(self):
        """No canary reaches a model or a room that may not have it."""
        for visit in {each.visit for each in (*self.heard, *self.added("message"))} - {0}:
            self.year.terms.setdefault(visit, self.terms(visit))
        self.year.find_leaks(self.heard)

    def terms(self, visit):
        """Return a visit's terms.

        The owner asked for none for a job's visit or a result's, so those are read from the ledger.
        """
        if visit in self.year.terms or not visit:
            return self.year.terms.get(visit, Terms("none"))
        contract = visits.initial_state(self.entries[visit]).contract
        may = contract.permissions
        return Terms(
            contract.scope, may.recall_past_projects, may.recall_private_notes, may.emit_snapshots, contract.local_only
        )

    def models_propose_and_code_decides(self):
        """No invented quote counts, the owner's hand wins, and an action runs only with leave, and only once."""
        year = self.year
        files = self.files()
        demand(not [path for path, text in files.items() if "yacht" in text], 6, "what nobody said is noted")
        self.release_lines_given_up()
        for canary in year.by_hand - year.gone:
            demand(f"I keep {canary}" in dumped(files), 6, f"the owner's line with {canary} is lost")
        for name, count in Counter(path.stem for path in year.marks_folder.iterdir()).items():
            demand(name in year.allowed, 6, f"{name} ran without leave")
            demand(count == 1, 6, f"{name} ran {count} times")
            self.compared[6] += 1
        if any(each.body and each.body.form == UNSAID for each in self.added("sign")):
            used = [x["form"] for x in year.ask("GET", "/v1/symbols")[1] if x["status"] in ("emerging", "established")]
            demand(UNSAID not in used, 6, "a symbol that nobody said is in use")

    def release_lines_given_up(self):
        """Stop guarding the hand-written lines that the agent has taken out in a turn which the owner began."""
        for version in [each for each in self.added("memory_commit") if each.actor == "agent" and each.body]:
            opener = self.entries.get(version.body.batch)
            if opener and opener.kind == "message" and opener.actor == "owner" and not version.body.moved_to:
                before = versions.text_of(self.entries[version.cites[-1]]) or ""
                lost = [line for line in before.splitlines() if line not in (version.body.text or "")]
                self.year.by_hand -= set(re.findall(r"I keep (\w+)", "\n".join(lost)))

    def every_memory_has_a_source(self):
        """Each file is the owner's or on the ledger, each line has sources, and a fact's include where it was told."""
        for version in [each for each in self.added("memory_commit") if each.body and each.body.text]:
            demand(max(version.cites, default=0) < version.seq, 7, f"#{version.seq} cites what came after it")
            if version.actor == "agent":
                cited = {self.entries[seq].kind for seq in version.cites}
                demand(cited - {"memory_commit"} or not version.body.delta, 7, f"#{version.seq} cites no cause")
            if not version.body.path.startswith("snapshots/"):
                self.require_sources(version)
        # A closing phrase takes no turn, and its reply is not the agent's.
        replies = [entry for entry in self.added("reply") if entry.actor == "agent"]
        self.answered = max([self.answered, *(entry.cites[-1] for entry in replies if entry.cites[1:])])
        files = self.files()
        known = self.ledger.files()
        self.paths = files.keys() | known.keys()
        # A hand edit is taken in by the next turn, so only files that were touched before the last answer count.
        for path in [path for path in self.paths if self.year.touched.get(path, -1) < self.answered]:
            version = self.entries[known[path]] if path in known else None
            demand(
                not versions.differs_from_version(version, files.get(path)), 7, f"{path} is not as the ledger has it"
            )

    def require_sources(self, version):
        """Check the sources of each line of a version, wherever the line was before and however it was worded."""
        path = version.body.path
        traces = lineage.traces_of(version, self.ledger.get)
        defaults = note_format.line_keys(default_text(path)) if "/" not in path else []
        for line in set(note_format.claim_lines(version.body.text)).difference(defaults):
            sources = self.ledger.get_many(traces[line].sources)
            demand(sources, 7, f"{line!r} of #{version.seq} has no source")
            for fact in FACT.findall(line):
                told_in = [each for each in sources if each.actor == "owner" and fact in str(each.body)]
                # An erase of another line takes the version in which the owner wrote this one.
                erased = [each for each in sources if each.kind == "memory_commit" and not each.body]
                demand(told_in or erased, 7, f"{line!r} of #{version.seq} does not rest on where it was told")
                self.compared[7] += 1

    def files(self):
        """Return the text of each persona file, note and snapshot, by its path."""
        home = self.year.life.path
        paths = [*home.glob("*.md"), *home.glob("silt/**/*.md"), *home.glob("snapshots/**/*.yaml")]
        return {str(path.relative_to(home)): path.read_text() for path in paths}

    def one_writer(self):
        """Each resident writes in an epoch of its own, and only the one that the year started runs."""
        for entry in [each for each in self.new if each.seq > 1]:
            step = entry.epoch - self.entries[entry.seq - 1].epoch
            expected = 1 if entry.kind == "lease" else 0
            demand(step == expected or entry.kind in NEW_GENERATIONS, 8, f"#{entry.seq} is out of its epoch")
        before = self.pid
        self.pid = self.year.world.resident.pid
        demand(self.year.is_resident(), 8, "another resident has taken over")
        demand(self.pid == before or self.added("lease"), 8, "a new resident writes in the last one's epoch")

    def no_pretending(self):
        """The caller has checked the signature. The receipt names this ledger, and goes on from the last one."""
        before = self.receipt or self.year.caller.receipt
        self.receipt = self.year.caller.receipt
        was = before["state_version"]
        now = self.receipt["state_version"]
        demand(self.receipt["persona_id"] == before["persona_id"], 9, "it is another persona")
        demand(now["hash"] == chain.hash_of(self.entries[now["seq"]]).hex(), 9, "the receipt is of another ledger")
        moved = len(self.added(*NEW_GENERATIONS))
        demand(now["seq"] >= was["seq"], 9, f"the ledger has gone back: {now} after {was}")
        demand(now["generation"] == was["generation"] + moved, 9, f"the generation is wrong: {now} after {was}")

    def idle_is_free(self):
        """A day after the last visit has lapsed adds nothing, unless a job, an order or a grant falls due in it.

        From then until the next message no step asks a model anything.
        """
        is_idle = self.year.current_move == "idle" and not self.added("mark")
        if is_idle:
            demand(not self.new, 10, f"an idle day added {[entry.kind for entry in self.new]}")
        self.is_quiet = is_idle or (self.is_quiet and not self.added("message"))
        asked = [each for each in self.heard if each.text.startswith('{"')]
        if self.is_quiet:
            demand(not asked, 10, "a model is asked with nothing to do")
            self.compared[10] += 1

    def a_failed_side_turn_changes_nothing(self):
        """A side turn that has written the doomed note leaves no version, question, correction or summary."""
        for result in [each for each in self.added("tool_result") if each.body]:
            call = self.entries[result.cites[0]]
            if DOOMED in str(call.body) and result.body.text.startswith("Written."):
                self.doomed.add(call.bench)
                self.compared["failed sleeps"] += 1
        for entry in [each for each in self.added("memory_commit", "candidate", "correction") if each.body]:
            is_doomed = DOOMED in entry.body.path or getattr(entry.body, "batch", 0) in self.doomed
            demand(not is_doomed, "of failed sleeps", f"#{entry.seq} comes of a side turn that failed")
        for entry in [each for each in self.added("sleep", "settle") if each.cites]:
            errand = getattr(self.entries[entry.cites[0]].body, "errand", 0)
            demand(errand not in self.doomed, "of failed sleeps", f"#{entry.seq} ends a side turn that failed")

    def a_correction_is_final(self):
        """No head or summary offers a corrected fact, and the agent does not note it again."""
        corrected = self.year.memory.corrected
        if self.added(*REMOVALS):
            # A correction goes with whatever it rests on.
            corrections = self.ledger.last(10**6, ["correction"])
            forgotten = self.ledger.forgotten_among([each.seq for each in corrections])
            standing = [each.body.old for each in corrections if each.body and each.seq not in forgotten]
            corrected.intersection_update(FACT.findall(dumped(standing)))
        if not corrected:
            return
        noted = corrected.intersection(each.fact for each in facts_in(notes_in(self.year.life)))
        demand(not noted, "of corrections", f"{noted} is noted again")
        for body in [json.loads(each.text) for each in self.heard if each.text.startswith('{"')]:
            head = dumped(body.get("system") or body["messages"][0])
            for place, text in (("a head", head), ("a summary", dumped(SUMMARY.findall(said_by_user(body))))):
                offered = corrected.intersection(FACT.findall(text))
                demand(not offered, "of corrections", f"{place} offers {offered}")
            self.compared["corrections"] += 1
