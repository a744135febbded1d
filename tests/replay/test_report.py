from dataclasses import replace

import pytest
from playwright.sync_api import expect

from sayline.replay.changes import Change
from sayline.replay.compare import Session, Summary, Turn
from sayline.replay.report import Report
from sayline.replay.turns import Answer, TurnId
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure
from sayline_schemas.networks import Column
from tests.browser import chromium, texts
from tests.support import ROOT, run

WORDS = ["<script>", "</script>", "<!--", "\"'`", "a\u2028b", "žluťoučký🐎", "$script", "&amp;"]
MARKUP = " ".join(["</script><script>alert(1)</script><img src=x onerror=alert(1)>", *WORDS])


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def page(browser, path):
    """A tab that must end with no error, no dialog and no request but for the report."""
    page, events = browser.new_page(), []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))
    page.on("pageerror", lambda error: events.append(error.message))
    page.on("dialog", lambda dialog: (events.append("a dialog"), dialog.dismiss()))
    yield page
    page.close()
    assert set(events) == {path.as_uri()}


@pytest.fixture
def show(page, path):
    def show(*sessions, names=("old", "new")):
        report, summary = Report(names), Summary()
        for session in sessions:
            report.add(session)
            summary.add(session)
        report.write(path, summary)
        page.goto(path.as_uri())

    return show


def said(a, b, asked="hello()", kind="nlg"):
    changes = (Change.WORDING,) * (a != b)
    return Turn(TurnId(kind, 0), asked, Answer(0, text=a), Answer(0, text=b), changes)


def heard(a, b, *changes):
    answers = (Answer(0, columns=tuple(columns)) for columns in (a, b))
    return Turn(TurnId("punctuation", 0), "", *answers, changes, shift=0.5)


def word(text):
    return Column(arcs=((text, 1.0),))


def gap(mark, probability):
    return Column(arcs=(("", 1 - probability), (mark, probability)), punctuation=True)


def test_users_text_shows_literally_and_nothing_runs(page, show):
    failed = Answer(0, error=Failure(code="<b>", message=MARKUP), source=MARKUP, model=MARKUP)
    columns = [word(each) for each in WORDS]
    turns = [
        said(MARKUP, f"{MARKUP} <i>", asked=MARKUP),
        heard(columns, columns),
        Turn(TurnId("nlg", 1), "", None, failed, (Change.ERROR,)),
    ]
    show(Session(MARKUP, turns), names=(MARKUP, "new"))

    assert texts(page, "h2") == texts(page, "nav a > span") == texts(page, ".asked") == [MARKUP]
    assert texts(page, ".said") == [MARKUP, f"{MARKUP} <i>"]
    assert texts(page, ".sausage .word") == WORDS
    assert texts(page, "p.error") == [f"<b> {MARKUP}"]
    assert MARKUP in texts(page, "table")[0]
    assert page.locator("script").count() == 3
    assert page.locator("img").count() == 0


def test_the_filters_and_the_search_narrow_sessions_and_turns(page, show):
    same, marks = said("Hi.", "Hi."), heard([word("no")], [word("no"), gap(".", 0.9)], Change.MARKS)
    show(Session("calm", [same]), Session("moved", [same, said("Bye.", "<script>"), marks]))

    page.get_by_label("Turns to show").select_option("Changed turns")
    assert texts(page, "nav a > span") == ["moved"]
    expect(page.locator(".turn")).to_have_count(2)
    page.get_by_label("Turns to show").select_option("Changed: marks")
    assert texts(page, ".turn .chip") == ["marks"]
    page.get_by_label("Turns to show").select_option("All turns")
    page.get_by_role("searchbox").fill("<SCRIPT")
    assert texts(page, ".said") == ["Bye.", "<script>"]
    page.get_by_role("searchbox").fill("")
    page.get_by_role("link", name="calm").press("ArrowDown")
    expect(page.locator(".turn")).to_have_count(3)


def test_differing_words_and_both_sides_of_a_moved_gap_stand_out(page, show):
    start = [word("well"), gap(",", 0.7), word("why")]
    moved = heard([*start, gap(".", 0.8)], [*start, gap("?", 0.6)], Change.MARKS)
    lone = said("It is a cheap place.", "It is cheap food.", asked="Levné.", kind="translation")
    show(Session("call", [lone, moved]))

    assert texts(page, ".a mark") == ["a", "place."]
    assert texts(page, ".b mark") == ["food."]
    assert texts(page, ".asked") == ["Levné."]
    assert texts(page, ".gap:not(.moved) .best tspan") == [",", "70%"]
    assert texts(page, ".flipped .a tspan") == [".", "80%"]
    assert texts(page, ".flipped .b tspan") == ["?", "60%"]


def test_a_long_speech_is_drawn_as_it_is_scrolled(page, show):
    columns = [word(f"w{index}") for index in range(15_000)]
    show(Session("speech", [heard(columns, columns)]))

    drawn = len(texts(page, ".sausage .word"))
    assert drawn < 2_000
    page.locator(".sausage .end").evaluate("end => end.scrollIntoView()")
    expect(page.locator(".sausage .word").nth(drawn)).to_have_text(f"w{drawn}")


def test_past_the_limit_changed_sessions_are_kept_first(page, show, monkeypatch):
    monkeypatch.setattr("sayline.replay.report.MAX_BYTES", 35_000)
    same, changed = (said("Hi.", text, asked="x" * 10_000) for text in ("Hi.", "Ho."))
    turns = {"s1": same, "s2": same, "c1": changed, "s3": same, "c2": changed}
    show(*(Session(name, [turn]) for name, turn in turns.items()))

    assert texts(page, "nav a > span") == ["s1", "c1", "c2"]
    assert texts(page, "h1") == ["2 of 5 turns changed"]
    assert texts(page, ".notice")[0].startswith("2 of 5 sessions left out")


def test_a_lone_replay_fits_a_phone(page, path):
    demo = ROOT / "workers/sayline/replay/demo.jsonl"
    assert run("sayline", "replay", demo, "--report", path).returncode == 0
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(path.as_uri())

    assert "?request(food)" in texts(page, ".asked")
    assert "would" in texts(page, ".sausage .word")
    assert page.locator(".badge").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_report_that_cannot_be_written_names_its_file(tmp_path):
    with pytest.raises(InputError, match=r"absent/report\.html: No such file"):
        Report(["old"]).write(tmp_path / "absent/report.html", Summary())


def calls(count=3, turns=4):
    """Calls whose odd turns changed. Only the last call mentions a ferry."""

    def turn(call, number):
        asked = "ferry()" if call == count - 1 else "bus()"
        return replace(said("Hi.", "Ho." if number % 2 else "Hi.", asked), id=TurnId("nlg", number))

    return [Session(f"call {n}&#é", [turn(n, i) for i in range(turns)]) for n in range(count)]


def expect_open(page, call, turn):
    expect(page.locator("h2")).to_have_text(f"call {call}&#é")
    expect(page.locator("nav [aria-current=true] > span")).to_have_text(f"call {call}&#é")
    expect(page.locator(".turn[aria-current] h3 a")).to_have_text(f"turn {turn}")


def test_reload_back_and_a_colleague_see_the_linked_turn(page, show, browser):
    show(*calls())
    page.get_by_role("link", name="call 1").click()
    page.get_by_role("link", name="turn 2").click()
    expect_open(page, 1, 2)
    page.get_by_role("searchbox").fill("ferry")
    page.get_by_label("Turns to show").select_option("Changed turns")
    page.get_by_role("link", name="turn 3").click()
    assert page.url.endswith("#call=call+2%26%23%C3%A9&turn=nlg-3&show=changed&search=ferry")

    page.reload()
    colleague = browser.new_page()
    colleague.goto(page.url)
    for tab in (page, colleague):
        expect_open(tab, 2, 3)
        expect(tab.get_by_role("searchbox")).to_have_value("ferry")
        expect(tab.locator(".turn")).to_have_count(2)
    colleague.close()

    for _ in range(3):
        page.go_back()
    expect_open(page, 1, 2)
    expect(page.get_by_role("searchbox")).to_have_value("")
    expect(page.locator(".turn")).to_have_count(4)


def test_a_link_far_down_scrolls_to_its_call_and_turn(page, show):
    show(*calls(1_099, 1), replace(calls(1, 120)[0], id="call 1099&#é"))
    page.goto(f"{page.url}#call=call+1099%26%23%C3%A9&turn=nlg-110")
    expect_open(page, 1_099, 110)
    expect(page.locator(".turn[aria-current]")).to_be_in_viewport(ratio=0.9)
    expect(page.locator("nav [aria-current=true]")).to_be_in_viewport(ratio=0.9)


def test_a_linked_turn_stays_in_view_while_the_networks_above_it_are_drawn(page, show):
    columns = [word("w" * 20)] * 12
    turns = [replace(heard(columns, columns), id=TurnId("punctuation", n)) for n in range(9)]
    show(Session("call", turns))
    page.goto(f"{page.url}#call=call&turn=punctuation-8")
    page.reload()
    page.wait_for_selector(".turn[aria-current] .word")
    expect(page.locator(".turn[aria-current]")).to_be_in_viewport(ratio=0.9)


def test_a_link_to_what_the_report_lacks_opens_no_other_call(page, show):
    show(*calls())
    page.goto(f"{page.url}#call=gone")
    expect(page.locator("main")).to_have_text("This report has no session gone.")


def test_the_keyboard_moves_from_the_list_into_the_call_and_back(page, show):
    show(*calls())
    page.get_by_role("link", name="call 0").focus()
    for key in ("ArrowDown", "Enter", "ArrowDown", "ArrowDown", "ArrowUp"):
        page.keyboard.press(key)
    expect_open(page, 1, 1)
    expect(page.get_by_role("link", name="turn 1")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="call 1")).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="turn 0")).to_be_focused()


def test_the_lists_counts_follow_the_filter(page, show):
    show(*calls(1))
    expect(page.locator("nav small")).to_have_text("4 turns · 2 changed")
    page.get_by_label("Turns to show").select_option("Changed turns")
    expect(page.locator("nav small")).to_have_text("2 of 4 turns · 2 changed")


def test_the_page_explains_every_kind_of_change(page, show):
    show(*calls(1))
    page.get_by_role("button", name="Kinds of change").click()
    expect(page.get_by_text("Only one side has an answer.")).to_be_visible()
    assert texts(page, "#kinds dt") == list(Change)
