import pytest
from files import write_rows
from libzim.writer import Creator, Hint, Item, StringProvider
from servers import Raw, fields

PAGES = {
    "Vesper": ["Vesper (band)", "Evening star"],
    "Vesper (band)": "Vesper is a band. It likes tea. It has a van. It toured Norway. It is loud.",
    "Evening star": "The evening star is Venus.",
    "Orla Finch": "Orla Finch is a singer.",
}
REDIRECTS = {"Lady Finch": "Orla Finch"}


class Article(Item):
    def __init__(self, title, text):
        super().__init__()
        self.title, self.html = title, f"<style>p{{}}</style><p>{text}<sup>[1]</sup></p>"
        if isinstance(text, list):
            links = "".join(f'<li><a href="{one.replace(" ", "_")}">x</a></li>' for one in text)
            self.html = f"<p>{title} may refer to:</p><ul>{links}</ul>"

    def get_path(self):
        return self.title.replace(" ", "_")

    def get_title(self):
        return self.title

    def get_mimetype(self):
        return "text/html"

    def get_contentprovider(self):
        return StringProvider(self.html)

    def get_hints(self):
        return {Hint.FRONT_ARTICLE: True}


@pytest.fixture(params=["wikipedia", "pages.zim", "pages.jsonl"])
def source(request, wiki):
    wiki.pages, wiki.redirects = PAGES, REDIRECTS
    if request.param == "pages.zim":
        with Creator("pages.zim") as archive:
            for page in PAGES.items():
                archive.add_item(Article(*page))
            archive.add_redirection(
                "Lady_Finch", "Lady Finch", "Orla_Finch", {Hint.FRONT_ARTICLE: True}
            )
    listing = "Vesper may refer to:\nVesper (band), a group\nEvening star, a planet"
    rows = [{"title": title, "text": text} for title, text in (PAGES | {"Vesper": listing}).items()]
    write_rows("pages.jsonl", [*rows, {"title": "Lady Finch", "redirect": "Orla Finch"}])
    return request.param


@pytest.fixture
def observe(agent, chat):
    """The observations of a model that searches for the sentence's last word, or for `mention`."""

    def run(source, mention, pick="none", texts=("[entity] toured Norway",)):
        def policy(asked):
            last = asked["messages"][-1]["content"]
            if "choice" in fields(asked):
                return {
                    "choice": next((line[0] for line in last.splitlines() if pick in line), "none")
                }
            if "action" not in fields(asked):
                return {"text": "From memory."}
            done = last.startswith("Observation")
            return {
                "action": "finish" if done else "search",
                "argument": "band" if done else mention,
            }

        chat.policy = policy
        results = agent(method="deductive", knowledge=source).solve_many(texts)
        return [step for result in results for step in result.steps if step.kind == "observation"]

    return run


def test_a_redirect_is_followed(observe, source):
    (seen,) = observe(source, "Lady Finch")
    assert (seen.source, seen.title, seen.text) == ("retrieved", "Orla Finch", PAGES["Orla Finch"])


def test_the_model_chooses_among_a_disambiguation_pages_meanings(observe, source):
    assert observe(source, "Vesper", pick="Evening star")[0].title == "Evening star"


def test_titles_match_without_case_or_accents(observe):
    write_rows("pages.jsonl", [{"title": "Zoë McGießen", "text": "A singer."}])
    assert observe("pages.jsonl", "zoe McGiessen")[0].title == "Zoë McGießen"


def test_useful_sentences_are_picked(observe, source):
    text = observe(source, "Vesper", pick="(band)")[0].text
    assert text.startswith("Vesper is a band.")
    assert "It toured Norway." in text
    assert text.count(".") == 3


@pytest.mark.parametrize(
    ("mention", "reason"), [("Vesper", "no page fits"), ('x" OR *', "no page has")]
)
def test_the_model_generates_what_is_not_found(observe, source, mention, reason):
    (seen,) = observe(source, mention)
    assert (seen.source, seen.text) == ("generated", "From memory.")
    assert reason in seen.reason


@pytest.mark.parametrize(
    "fault", [Raw(403, "Forbidden"), Raw(429, "Slow down"), Raw(200, "<p>"), Raw(200, {}, delay=5)]
)
def test_an_unreachable_source_costs_one_request_and_one_warning(
    observe, wiki, caplog, monkeypatch, fault
):
    monkeypatch.setattr("conceptagent.knowledge.online.TIMEOUT", 0.3)
    wiki.faults = [fault]
    seen = observe("wikipedia", "Vesper", texts=[f"[entity] won {n}" for n in range(6)])
    assert [step.reason.startswith("Wikipedia is unreachable") for step in seen] == [True] * 6
    assert (len(wiki.requests), len(caplog.records)) == (1, 1)


def test_an_error_body_is_neither_a_missing_page_nor_cached(observe, wiki):
    wiki.pages, wiki.faults = PAGES, [Raw(200, {"error": {"info": "Search is too busy"}})]
    assert "too busy" in observe("wikipedia", "Orla Finch")[0].reason
    assert observe("wikipedia", "Orla Finch")[0].source == "retrieved"


def test_pages_are_cached_and_the_contact_is_sent(observe, wiki, monkeypatch):
    monkeypatch.setenv("CONCEPTAGENT_CONTACT", "me@example.org")
    wiki.pages, wiki.faults = PAGES, [Raw(429, "Wait", {"Retry-After": "0"})]
    assert observe("wikipedia", "Orla Finch") == observe("wikipedia", "Orla Finch")
    assert len(wiki.requests) == 2
    assert "me@example.org" in wiki.headers[0]["user-agent"]


def test_the_eleventh_request_without_a_contact_waits(agent, chat, wiki, monkeypatch):
    waits = []
    monkeypatch.setattr("time.sleep", lambda seconds: seconds and waits.append(seconds))
    steps = [
        [{"action": "search", "argument": f"n{n}"}, "x", {"concept": "band"}] for n in range(11)
    ]
    chat.script = [reply for three in steps for reply in three]
    solver = agent(method="deductive", knowledge="wikipedia", concurrency=1)
    solver.solve_many([f"[entity] won {n}" for n in range(11)])
    assert [0 < wait <= 60 for wait in waits] == [True]
