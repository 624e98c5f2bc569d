"""The pages, in Chromium."""

import re
import shutil
from dataclasses import astuple, replace

import pytest
from playwright.sync_api import expect, sync_playwright

from keyx.bundles import STARTERS, Bundle
from keyx.store import models
from tests.service.harness import document, documents
from tests.service.servers import ROOT, until
from tests.service.test_curation import taught
from tests.web.serving import TOKEN

PEAT = {
    "id": "hdl/peat?%",
    "language": "en",
    "title": "Peatland carbon",
    "text": "😀 𝛼𝛽 Peatland drainage releases carbon. Rewetting reverses peatland drainage and shelters wading birds.",
}
SELECT = """words => {
    const walker = document.createTreeWalker(document.querySelector(".text"), NodeFilter.SHOW_TEXT);
    while (!walker.nextNode().data.includes(words));
    const [node, start] = [walker.currentNode, walker.currentNode.data.indexOf(words)];
    getSelection().setBaseAndExtent(node, start, node, start + words.length);
}"""

expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not program:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser, api):
    """Opens a page as a new visitor. No script may fail, break the page's policy, or ask another server."""
    faults, pages = [], []

    def visit(path="/", *, locale="en-GB", is_signed_in=True):
        pages.append(page := browser.new_page(locale=locale, viewport={"width": 1366, "height": 768}))
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Failed to load resource" in line.text or faults.append(line.text))
        page.on(
            "request", lambda asked: (asked.url.startswith(api.url) and TOKEN not in asked.url) or faults.append(asked)
        )
        if is_signed_in:
            page.add_init_script(f"""sessionStorage.setItem("keyx.token", '"{TOKEN}"')""")
        page.goto(api.url + path)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not faults


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def says(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def test_a_librarian_curates_a_document(visit, site, stored):
    stored(PEAT)
    suggested = [keyphrase.phrase for keyphrase in site.client.get(PEAT["id"]).keyphrases]
    page = visit(is_signed_in=False)
    for token in ("wrong", TOKEN):
        expect(page.get_by_text("not this server’s token")).to_have_count(int(token == TOKEN))
        page.get_by_label("Access token").fill(token)
        page.keyboard.press("Enter")
    expect(page.locator(".phrases .words")).to_have_text(suggested)
    marked = " ".join(page.locator("mark").all_inner_texts())  # Whole words, though the emoji is two units here
    assert set(marked.lower().split()) == set(" ".join(suggested).lower().split())

    page.get_by_label("Your name").fill("desk 1")
    press(page, ["Enter", "a", "r", "e"])  # Faster than the server answers
    page.keyboard.type("bog restoration\n")
    page.get_by_role("button", name=f"Accept: {suggested[3]}", exact=True).click()
    page.keyboard.press("n")
    page.keyboard.type("a slip")
    page.get_by_role("button", name="Finish and next").click()
    expect(page.get_by_role("alert")).to_contain_text("“a slip” is not saved yet")
    press(page, ["Enter", "u"])
    says(page, "Undone: Added “a slip”")
    page.evaluate(SELECT, "reverses")
    page.get_by_role("button", name="Add “reverses”").click()
    says(page, "Added “reverses”")
    page.keyboard.press("f")
    expect(page.get_by_role("heading", name="No document to show")).to_be_visible()
    expect(page.locator(".progress")).to_contain_text("1 by you in this sitting, 1 in all")

    chosen = [suggested[0], "bog restoration", suggested[3], "reverses"]
    assert [row[2] for row in site.phrases()] == [*chosen, *suggested[4:]]
    example = taught(site)[PEAT["id"]]
    assert (set(example.document.keyphrases), set(example.rejected)) == (set(chosen), set(suggested[1:3]))
    assert example.is_complete
    assert {decision.curator for decision in site.client.labels.review(PEAT["id"]).decisions} == {"desk 1"}

    page.keyboard.press("u")
    expect(page.get_by_role("heading", name=PEAT["title"])).to_be_visible()
    assert not taught(site)[PEAT["id"]].is_complete


def test_two_librarians_skip_find_and_block(api, visit, site, stored):
    stored(*documents(3, "shared"))
    ids, best = zip(*map(astuple, site.client.labels.worth_reviewing()), strict=True)
    page = visit()
    expect(page.locator("h1")).to_have_text(best[0])
    colleague = visit(locale="es-AR")
    expect(colleague.locator("h1")).to_have_text(best[1])
    expect(colleague.get_by_role("button", name="Terminar y seguir")).to_be_visible()
    page.keyboard.press("s")
    expect(page.locator("h1")).to_have_text(best[2])
    page.keyboard.press("f")
    expect(page.get_by_role("alert")).to_contain_text("Decide at least one phrase")

    page.keyboard.press("/")
    page.keyboard.type("TIDAL\n")
    expect(page.locator("h1")).to_have_text("Tidal energy")
    page.get_by_role("button", name="winter rainfall , undecided").click()
    press(page, ["b", "Enter"])
    says(page, "Blocked “winter rainfall”")
    until(lambda: "winter rainfall" not in [row[2] for row in site.phrases()])
    colleague.get_by_role("link", name="Frases bloqueadas").click()  # Leaving frees the document.
    colleague.get_by_role("button", name="Desbloquear: winter rainfall").click()
    until(lambda: [row[2] for row in site.phrases()].count("winter rainfall") == 3)
    until(lambda: api.post("/v1/review/next", json={"desk": "third", "skip": [ids[0], ids[2]]}).json()["id"] == ids[1])


def test_a_decision_that_is_not_saved_stops_the_finish_behind_it(visit, site, stored):
    stored({**PEAT, "id": "unsaved"})
    page, held = visit(), []
    # Well before it is needed: a request that follows at once can slip past a new route.
    page.route("**/v1/labels", lambda r: r.continue_() if '"accept"' in r.request.post_data else held.append(r))
    expect(page.locator(".phrases li").first).to_be_visible()
    page.keyboard.press("a")
    says(page, "Accepted")
    press(page, "rf")
    expect(page.locator("li.rejected")).to_have_count(1)
    until(lambda: page.evaluate("1") and held)[0].abort()
    expect(page.get_by_role("alert")).to_contain_text("may not be saved")
    expect(page.locator("li.rejected")).to_have_count(0)
    assert [decision.action for decision in site.client.labels.review("unsaved").decisions] == ["accept"]
    assert len(held) == 1


def test_markup_stays_text_and_a_thesis_comes_in_parts(visit, site):
    markup = '<img src=x onerror="document.title=1"><b>(a+)+$'
    text = f"{markup} 😀 " + "Peat forms slowly. " * 160_000 + "It ends with cranes."
    site.client.submit([{"id": markup, "title": markup, "text": text, "keyphrases": [markup]}])
    for phrase in (markup, "peat", "cranes"):
        site.client.labels.add(markup, phrase, curator=markup)
    site.client.labels.finish(markup, curator=markup)
    page = visit()
    page.get_by_role("searchbox").fill(markup)
    page.get_by_role("link", name=markup).click()
    expect(page.locator("h1")).to_have_text(markup)
    expect(page.locator(".finished")).to_contain_text(markup)
    assert page.locator("main img, main b").count() == 0 and len(page.locator(".text").inner_text()) < 25_000
    press(page, "jj")
    expect(page.locator("mark.current")).to_have_text("cranes")
    expect(page.locator("mark.current")).to_be_in_viewport()
    expect(page.locator(".pager")).to_contain_text(re.compile(r"Part (\d{3}) of \1"))


def test_the_status_page_retries_a_failure_and_charts_the_models(visit, site, stored):
    stored(document("a"))
    site.sql("UPDATE results SET state = 'failed', reason = '<i>MemoryError</i>'")
    with site.database.write() as connection:
        for label, verdict, score in (("one", "rejected", 29.5), ("two", "promoted", 36.2)):
            figures = {"candidate": score, "active": 30, "metric": "F1@10", "held_out": 1200, "p": 0.01}
            models.save(connection, replace(Bundle.read(STARTERS / "en"), label=label), "", verdict, None, figures)
    page = visit("/status")
    expect(page.locator(".failures tbody")).to_contain_text("<i>MemoryError</i>")
    worse, better = (float(dot.get_attribute("cy")) for dot in page.locator(".charts circle").all())
    assert better < worse
    expect(page.get_by_role("table", name="Quality").get_by_role("row").last).to_contain_text("Not used29.530.01,200")
    page.get_by_role("button", name="Retry: a").click()
    expect(page.get_by_text("No document has failed")).to_be_visible()
    assert site.states() == {"queued": 1}
    page.get_by_role("link", name="API").click()
    expect(page.get_by_role("heading", name="POST /v1/extract")).to_be_visible()


def test_every_string_has_both_languages_with_the_same_slots():
    static = ROOT / "keyx" / "web" / "static"
    lines = re.findall(r'^  "?([^":]+)"?: (.*)$', (static / "strings.js").read_text(), re.MULTILINE)
    for name, pair in lines:
        english, spanish = re.fullmatch(r'\["(.+)", "(.+)"\],', pair).groups()
        assert set(re.findall(r"{\w+}", english)) == set(re.findall(r"{\w+}", spanish)), name
    used = {name for script in static.glob("*.js") for name in re.findall(r'\bt\("([^"]+)"', script.read_text())}
    assert len(used) > 50 and used <= dict(lines).keys()
