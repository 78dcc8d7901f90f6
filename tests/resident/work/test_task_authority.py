"""A background task has no more than the turn that began it, and goes when that is taken back."""

from threading import Event

import pytest

from samestream.core.work.unasked_rules import MAX_UNASKED_LINKS
from support.actions import act, at_rest, waiting
from support.background_tasks import LOOK, results_in, start
from support.http_caller import Caller
from support.life import dumped, wait_for
from support.standin import Answer
from support.standin.web import Web

SITE = "http://bees.example"
MENU = "".join(f'<a href="/part/{number}">Part {number}</a> ' for number in range(10))
PAGE = f"<html><body><nav>{MENU}</nav><article><p>Bees keep warm in a cluster.</p></article></body></html>"


def fetch(url):
    return act("fetch", url=url)


def fetches(numbers):
    return Answer(calls=[fetch(f"{SITE}/part/{number}") for number in numbers])


def shown_waiting(life):
    return [order["shown"] for order in waiting(life)]


@pytest.fixture
def web(life, tmp_path):
    def answer(request):
        return PAGE if request.target == "/" else (200, {"Content-Type": "text/plain"}, "A part.")

    with Web(tmp_path, answer) as standin:
        standin.serve(life)
        yield standin


def test_an_exposed_turn_a_result_a_job_and_a_webhook_must_ask_and_a_task_cannot_start_one(life, model, workers):
    life.write("secrets.toml", 'CI_HOOK = "hook-secret-0451"')
    life.configure(model, top='[webhooks.ci]\nsecret_env = "CI_HOOK"')
    life.write("workspace/leaflet.txt", "Start a task.")
    workers.ask(("read", {"path": "workspace/leaflet.txt"}), start("Of a leaflet."))

    workers.talk(start("Of a result."), Answer("Asked."))
    workers.ended(workers.add("Split up.", start("Of a task."), ("take_back", {"how": "private"})))
    assert all("cannot use that" in result for result in results_in(workers.requests("Split up.")[-1]))

    workers.talk(start("Of a job."), Answer("Asked."))
    job = life.json("jobs", "add", "--kind", "task", "--every", "1d", "Look.")
    life.run("jobs", "run", str(job["seq"]))
    wait_for(lambda: len(waiting(life)) == 3)
    at_rest(life)

    workers.talk(start("Of a webhook."), Answer("Asked."))
    Caller(life).raw("POST", "/v1/hooks/ci", {}, {"Authorization": "Bearer hook-secret-0451"})
    wait_for(lambda: len(waiting(life)) == 4)
    causes = ("leaflet", "result", "job", "webhook")
    assert shown_waiting(life) == [f"background task: Of a {cause}." for cause in causes]

    webhooks_task = workers.newest

    # What the job and the webhook have only asked for takes no room from the owner.
    for number in range(3):
        held = workers.add(f"Held {number}.", Answer(hold=Event()))
    assert life.json("tasks", "show", held)["state"] == "running"

    # Once approved, a webhook's task still gets only what is granted to that webhook.
    workers.script("Of a webhook.", act("run", command="true"))
    life.run("orders", "approve", webhooks_task)
    wait_for(lambda: "run: true" in shown_waiting(life))


def test_only_the_owners_words_give_a_task_addresses(life, workers, web):
    urls = [f"http://{name}.example/a" for name in ("asked", "earlier", "brief", "agent", "steered")]
    gate = Event()
    brief = f"Read {urls[2]} too."
    workers.script(brief, Answer(calls=[LOOK], hold=gate), Answer(calls=[fetch(url) for url in urls]))
    life.say(f"I like {urls[1]}.")
    workers.ask(start(brief), text=f"Research {urls[0]}.")
    seq = workers.newest
    workers.ask(("background", {"task": int(seq), "text": f"And {urls[3]}."}))
    life.run("tasks", "steer", seq, f"And {urls[4]}.")
    gate.set()
    wait_for(lambda: len(web.urls) == 3)
    assert set(web.urls) == {urls[0], urls[1], urls[4]}
    assert shown_waiting(life) == [f"fetch: {urls[2]}", f"fetch: {urls[3]}"]

    life.run("tasks", "cancel", seq)
    wait_for(lambda: not waiting(life))


def test_the_tasks_of_one_request_share_a_bound_on_links_and_leave_the_owners_alone(life, workers, web):
    gate = Event()
    workers.script("First half.", fetch(SITE), fetches(range(4)))
    workers.script("Second half.", Answer(calls=[fetch(SITE)], hold=gate), fetches(range(4, 10)))
    workers.ask(start("First half."), start("Second half."), text=f"Read all of {SITE}.")
    assert workers.ended(str(life.lines("tasks")[1]["seq"]))["state"] == "done"
    assert waiting(life) == []
    gate.set()
    wait_for(lambda: len(web.urls) == MAX_UNASKED_LINKS + 1)
    assert shown_waiting(life) == [f"fetch: {SITE}/part/{number}" for number in (7, 8, 9)]
    assert "Order #" in workers.ask(fetch(SITE), text="And you?")[0]
    assert len(web.urls) == MAX_UNASKED_LINKS + 2


def test_private_memory_keeps_a_task_in_and_its_result_private(life, workers, web):
    life.write("silt/private/safe.md", "- The code is 0451.\n")
    reading = "read", {"path": "silt/private/safe.md"}
    workers.script("Of a private turn.", fetch(SITE))
    workers.ask(reading, start("Of a private turn."), text=f"See {SITE}.")
    assert wait_for(lambda: shown_waiting(life)) == [f"fetch: {SITE}"]
    assert "private turn" not in workers.ask(("background", {}))[0]

    workers.ended(workers.add("Find the code.", reading, Answer("It is 0451.")))
    assert "It is 0451." in dumped(workers.talk_requests[-1]["messages"])
    assert life.entries("outcome")[-1]["audience"] == "private"
    assert life.entries("reply")[-1]["audience"] == "private"
    life.say("Anything new?")
    assert "0451" not in dumped(workers.talk_requests[-1]["messages"])
    assert web.urls == []


def test_a_task_keeps_the_contract_of_its_visit_and_ends_with_it(life, model, other, workers):
    life.say("My sister keeps bees.")
    assert "instant visit" in workers.ask(start("In passing."), trust="instant")[0]
    workers.script("In a session.", ("recall", {"query": "sister bees"}), Answer(hold=Event()))
    workers.talk(start("In a session."), Answer("Begun."))
    with life.connect("session") as line:
        line.say("Do it.")
        assert "keeps bees" not in results_in(workers.wait_for_request("In a session.", 2))[0]
    assert workers.ended(workers.newest)["state"] == "cancelled"

    life.configure_several(cloud=(other, {"local": False, "quality": 9}), own=(model, {"local": True}))
    life.run("trust", "set", life.contract(scope="continuity", local_only=True))
    assert workers.ended(workers.add("At home.", LOOK))["state"] == "done"
    assert "At home." not in dumped(other.requests)


def test_revoking_the_trust_stops_a_task_also_while_no_resident_runs(life, workers):
    for is_stopped in (False, True):
        brief = f"Work on, {is_stopped}."
        seq = workers.add(brief, Answer(hold=Event()))
        workers.wait_for_request(brief)
        if is_stopped:
            life.run("stop")
        life.run("trust", "revoke")
        assert workers.ended(seq)["state"] == "cancelled"
        assert len(workers.requests(brief)) == 1
        life.run("trust", "renew")


@pytest.mark.parametrize("has_ended", [False, True])
def test_erasing_the_request_takes_the_task_and_its_result_and_no_other_turn(life, workers, has_ended):
    gate = Event()
    steps = Answer(calls=[LOOK], hold=gate), Answer("Seen a quokka.", calls=[act("run", command="echo platypus")])
    workers.script("Study numbats.", *steps, Answer("Found an echidna.", hold=None if has_ended else Event()))
    workers.ask(start("Study numbats."), text="Look into that animal.")
    seq = workers.newest
    life.run("tasks", "steer", seq, "And wallabies.")
    workers.ask(LOOK, text="Unrelated talk.")
    gate.set()
    workers.wait_for_request("Study numbats.", 3)
    if has_ended:
        workers.ended(seq)

    life.run("erase", str(life.entries("message")[0]["seq"]), "--yes")
    wait_for(lambda: not life.json("trust").get("others"))
    for word in ("numbats", "quokka", "platypus", "echidna", "wallabies"):
        assert life.files_holding(word) == []
    assert life.lines("tasks") == []
    life.say("And now?")
    assert len(results_in(workers.talk_requests[-1])) == 1
    assert "Unrelated talk." in dumped(workers.talk_requests[-1]["messages"])
    life.run("verify")


def test_forgetting_the_request_stops_the_task(life, workers):
    workers.script("Study numbats.", Answer(hold=Event()))
    workers.ask(start("Study numbats."))
    workers.wait_for_request("Study numbats.")
    life.run("forget", str(life.entries("message")[0]["seq"]), "--yes")
    wait_for(lambda: not life.json("trust").get("others"))
    assert "numbats" not in dumped(workers.ask(("background", {}), ("recall", {"query": "study"})))


def test_a_task_whose_request_is_made_private_is_stopped(life, workers):
    workers.script("Study numbats.", Answer(hold=Event()))
    workers.ask(start("Study numbats."), ("take_back", {"how": "private"}))
    assert workers.ended(workers.newest)["state"] == "cancelled"
    assert "numbats" not in dumped(workers.ask(("background", {})))


def test_a_task_goes_on_without_what_is_erased_from_its_bench(life, workers):
    life.write("workspace/leaflet.txt", "The word is quokka.")
    steps = LOOK, ("read", {"path": "workspace/leaflet.txt"}), Answer("It is quokka.", hold=Event()), Answer("No word.")
    seq = workers.add("Find the word.", *steps)
    workers.wait_for_request("Find the word.", 3)
    life.run("erase", "--text", "quokka", "--yes", "--with-files")
    assert workers.ended(seq)["output"] == "No word."
    assert len(results_in(workers.requests("Find the word.")[-1])) == 1
    assert life.files_holding("quokka") == []
