"""The page at `/`, in Chromium, against `sayline serve` itself."""

import json

import pytest
from playwright.sync_api import expect

from tests.browser import chromium, texts
from tests.server.servers import command

TOKEN = "a~token?with>signs/and+padding="  # its plain base64 is no subprotocol
MARKUP = "🐎<img src=x onerror=alert(1)></script>&amp;"
FERRIES = f"""act,text
greet(),{MARKUP}
offer(port={{port}};time={{time}}),A ferry leaves {{port}} at {{time}}.
offer(port={{port}};time={{time}}),At {{time}} you can sail from {{port}}.
"""
SPEECH = "good morning everybody thank you all for coming last year we opened two new schools"


@pytest.fixture(scope="module")
def ferries(tmp_path_factory):
    path = tmp_path_factory.mktemp("examples") / "ferries.csv"
    path.write_text(FERRIES, encoding="utf-8")
    return f"--nlg-model={path}"


@pytest.fixture(scope="module")
def address(ferries):
    with command("--nlg-model=restaurant", ferries, "--flush-after=600") as (server, _):
        yield server.url


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture
def tab(browser):
    """A tab that must end with no error, dialog or blocked resource, and call only one server."""
    tab, faults, hosts = browser.new_page(), [], set()
    tab.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("pageerror", lambda error: faults.append(error.message))
    tab.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
    yield tab
    tab.close()
    # Chromium logs each call that fails, which some tests intend.
    intended = ("status of 400", "status of 401", "ERR_CONNECTION_REFUSED")
    assert [fault for fault in faults if not any(each in fault for each in intended)] == []
    assert len(hosts) == 1


@pytest.fixture
def page(tab, address):
    tab.goto(address)
    wait_for_wordings(tab)
    return tab


def wait_for_wordings(page):
    page.wait_for_selector("#wordings[aria-busy=false]", state="attached")


def say(page, act):
    page.get_by_role("textbox", name="Act").fill(act)
    page.keyboard.press("Enter")
    wait_for_wordings(page)


def speech(page):
    return page.get_by_role("textbox", name="Speech")


def end_speech(page, last_word):
    """Press Enter, wait for the last sentence, and return them all."""
    speech(page).press("Enter")
    expect(page.locator("#sentences .said").last).to_contain_text(last_word)
    return texts(page, "#sentences .said")


def words_of(sentences):
    return [word.strip(".,?!").lower() for word in " ".join(sentences).split()]


def test_it_opens_on_an_example_and_its_wordings(page):
    assert texts(page, "#wordings .said")
    expect(page.locator("#act")).to_have_value(texts(page, "#examples button")[0])


def test_its_policy_lets_no_inline_script_run(browser, address):
    with browser.new_page() as page:
        page.goto(address)
        with page.expect_console_message(lambda message: "Content Security" in message.text):
            page.evaluate("document.body.append(html('script', {}, 'document.title = 1'))")
        assert page.title() == "Sayline"


def test_an_act_shows_each_wording_of_the_chosen_domain_once_with_its_values_marked(page):
    page.get_by_label("Domain").select_option("ferries")
    say(page, "offer(port='🚢 Oban';time=noon)")
    assert sorted(texts(page, "#wordings .said")) == [
        "A ferry leaves 🚢 Oban at noon.",
        "At noon you can sail from 🚢 Oban.",
    ]
    assert texts(page, "mark[title=port]") == ["🚢 Oban"] * 2
    assert texts(page, "mark[title=time]") == ["noon"] * 2


def test_a_phone_number_is_also_shown_as_a_synthesiser_gets_it(page):
    say(page, "inform(name='Blue Door';phone=4155550134)")
    assert "4 1 5" in texts(page, "#wordings li .help")[0]


def test_a_bad_act_shows_the_servers_reason_until_it_is_mended(page, address):
    refusal = page.request.post(f"{address}v1/generate", data={"act": "inform(name="}).json()
    say(page, "inform(name=")
    expect(page.get_by_role("alert")).to_have_text(f"invalid {refusal['error']['message']}")
    expect(page.locator("#act")).to_have_attribute("aria-invalid", "true")
    expect(page.locator("#wordings")).to_be_empty()
    say(page, "?request(area)")
    expect(page.get_by_role("alert")).to_have_count(0)
    assert "area" in " ".join(texts(page, "#wordings .said"))


def test_a_slow_answer_does_not_replace_a_later_one(page):
    held = []
    page.route("**/v1/generate", lambda route: held.append(route), times=1)
    page.locator("#act").fill("inform(name=")
    with page.expect_request("**/v1/generate"):
        page.keyboard.press("Enter")
    say(page, "?request(area)")
    shown = texts(page, "#wordings .said")
    with page.expect_request_finished():
        held[0].continue_()
    speech(page).fill("hello")
    end_speech(page, "Hello")  # by now, the page has read the slow answer
    assert page.locator("#wordings .said").all_text_contents() == shown


def test_users_text_shows_literally_and_nothing_runs(page):
    page.get_by_label("Domain").select_option("ferries")
    say(page, "greet()")
    assert texts(page, "#wordings .said") == [MARKUP]
    say(page, f"offer(port='{MARKUP}';time=noon)")
    assert texts(page, "mark[title=port]") == [MARKUP] * 2
    speech(page).fill(f"see {MARKUP}")
    expect(page.locator("#held")).to_contain_text(MARKUP, ignore_case=True)
    assert MARKUP in " ".join(end_speech(page, "&amp;"))
    assert "🐎<img" in texts(page, ".sausage .word")
    assert page.locator("img").count() == 0


def test_sentences_appear_while_speech_is_typed_and_enter_brings_the_rest(page):
    speech(page).press_sequentially(SPEECH)
    expect(page.locator("#held")).to_contain_text("new schools")
    assert texts(page, "#sentences .said")[0] == "Good morning, everybody."
    assert words_of(end_speech(page, "schools")) == SPEECH.split()
    expect(page.locator("#held")).to_be_hidden()

    page.keyboard.type("\n thank you")  # a second Enter does no harm
    assert words_of(end_speech(page, "Thank you.")) == [*SPEECH.split(), "thank", "you"]
    expect(page.get_by_role("alert")).to_have_count(0)


def test_an_edit_to_earlier_words_replaces_their_sentences(page):
    speech(page).fill(SPEECH)
    end_speech(page, "schools")
    edited = SPEECH.replace("morning", "evening")
    speech(page).fill(edited)
    assert words_of(end_speech(page, "schools")) == edited.split()
    page.get_by_role("button", name="Clear").click()
    expect(page.locator("#sentences")).to_be_empty()


def test_a_paste_over_the_limit_of_one_message_loses_no_word(page):
    pasted = f"{SPEECH}\n" * 40 + "goodbye"
    speech(page).fill(pasted)
    assert words_of(end_speech(page, "oodbye")) == pasted.split()


def test_the_example_plays_and_its_alternatives_and_marks_are_drawn(page):
    page.clock.install()
    page.get_by_role("button", name="Play an example").click()
    page.clock.run_for(10_000)
    expect(page.locator("#sentences .said").last).to_contain_text("can we do")
    column = page.locator(".column", has_text="too")
    expect(column.locator("tspan")).to_have_text(["two", "57%", "to", "29%", "too", "14%"])
    assert "," in texts(page, ".gap .best .word")


def test_speech_that_the_server_refuses_shows_the_reason(page):
    speech(page).fill("x" * 1_001)
    expect(page.get_by_role("alert")).to_contain_text("1000 characters")
    speech(page).fill("hello")
    expect(page.get_by_role("alert")).to_have_count(0)


def test_a_translation_is_shown_under_its_own_sentence(tab, address):
    def translate(socket):
        sentences = [{"seq": 0, "column": n, "text": f"S{n}", "columns": []} for n in (0, 1)]
        translation = {"seq": 0, "column": 0, "text": MARKUP, "source_text": "S0"}
        for message in (*sentences, translation):
            socket.send(json.dumps(message))

    tab.route_web_socket("**/v1/stream", translate)  # no translation model is shipped
    tab.goto(address)
    speech(tab).fill("hello")
    expect(tab.locator("#sentences p")).to_have_text(["S0", MARKUP, "S1"])


def test_the_keyboard_alone_reaches_an_example_and_the_speech(page):
    expect(page.locator("#act")).to_be_focused()
    examples = texts(page, "#examples button")
    for key in ("Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#act")).to_have_value(examples[1])
    for _ in examples[1:]:
        page.keyboard.press("Tab")
    page.keyboard.type("thank you\n")
    assert texts(page, "#sentences .said") == ["Thank you."]


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 320, "height": 640})
    say(page, f"inform(name={'w' * 80};food=thai)")
    speech(page).fill(f"{SPEECH} {'w' * 80}")
    end_speech(page, "www")
    page.locator("#sentences li").last.scroll_into_view_if_needed()
    page.wait_for_selector("#sentences li:last-child .word")
    assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.mark.slow
def test_speech_that_is_left_alone_comes_out_with_its_last_word(tab, ferries):
    with command(ferries, "--flush-after=2") as (server, _):
        tab.goto(server.url)
        speech(tab).fill("thank you very much")
        expect(tab.locator("#sentences .said").last).to_contain_text("much", ignore_case=True)
        assert words_of(texts(tab, "#sentences .said")) == ["thank", "you", "very", "much"]


@pytest.mark.slow
def test_it_asks_for_a_token_keeps_it_nowhere_and_says_when_the_server_has_gone(tab, ferries):
    with command(ferries, SAYLINE_TOKEN=TOKEN) as (server, process):
        tab.goto(server.url)
        expect(tab.get_by_label("Token")).to_be_focused()
        expect(speech(tab)).to_be_hidden()
        tab.keyboard.type("wrong\n")
        expect(tab.get_by_role("alert")).to_have_text("The server refused this token.")
        tab.keyboard.type(f"{TOKEN}\n")
        assert texts(tab, "#wordings .said")
        speech(tab).fill("thank you")
        assert end_speech(tab, "you") == ["Thank you."]
        assert tab.url == server.url
        assert tab.context.storage_state() == {"cookies": [], "origins": []}

        process.terminate()
        process.wait()
        expect(tab.locator("#speech-error")).to_contain_text("The stream has closed")
        say(tab, "greet()")
        expect(tab.locator("#act-error")).to_contain_text("The server does not answer.")
