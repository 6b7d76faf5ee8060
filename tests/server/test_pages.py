import json

import httpx
import polars as pl
import pytest
from sample_files import word_file
from serving import running_server
from talkers import posts

import whowrote

expect = pytest.importorskip("playwright.sync_api").expect
expect.set_options(timeout=30_000)

SCRIPT, MATHS, TOKEN = "<script>alert(1)</script>", "$x$", "open-sesame"
TEXT = f"{posts([1], seed=5)['text'][0]} {SCRIPT} <img src=x onerror=alert(1)> {MATHS}"


@pytest.fixture(scope="module")
def url(browser, tmp_path_factory):
    path = tmp_path_factory.mktemp("served") / "posts.whowrote"
    known = posts([30, 30]).with_columns(pl.col("group").replace({"fans": SCRIPT, "cooks": MATHS}))
    whowrote.train(known, "group", output=path)
    with running_server("--model", path, "--learn", "--token", TOKEN, "--max-megabytes", 0.1) as (_, url):
        yield url


def corrections(url):
    return httpx.get(f"{url}/model", trust_env=False).json()["models"][0]["corrections"]


def drop(page, name, raw):
    script = """([name, bytes]) => {
        const transfer = new DataTransfer();
        transfer.items.add(new File([new Uint8Array(bytes)], name));
        return transfer;
    }"""
    page.dispatch_event("#text", "drop", {"dataTransfer": page.evaluate_handle(script, [name, list(raw)])})


def test_a_pasted_text_gets_its_profile_and_shading_and_stays_text(url, open_page):
    page = open_page(url)
    page.fill("#text", TEXT)
    page.get_by_role("button", name="Profile").click()
    expect(page.locator("#result h2")).to_contain_text(f"group: {SCRIPT}")
    expect(page.locator(".text")).to_have_text(TEXT)
    assert page.locator(".text .f4").first.inner_text() in ("football", "team", "game")
    assert page.locator("#result script, #result img").count() == 0


def test_a_dropped_file_is_read_and_a_bad_one_is_explained(url, open_page):
    page = open_page(url)
    drop(page, f"<img src=x>{MATHS}.docx", word_file(TEXT))
    expect(page.locator(".text")).to_have_text(TEXT)
    expect(page.locator("#status")).to_have_text(f"<img src=x>{MATHS}.docx")
    drop(page, "old.doc", b"word")
    expect(page.locator("#status")).to_contain_text("Save it as .docx")
    assert page.locator(".text").count() == 0
    page.set_input_files("#file", {"name": "big.txt", "mimeType": "text/plain", "buffer": b"word " * 30_000})
    expect(page.locator("#status")).to_contain_text("over the limit of 0.1 MB")


def test_the_page_sends_a_correction_with_the_token(url, open_page):
    page, before = open_page(url), corrections(url)
    page.fill("#text", posts([0, 1], seed=6)["text"][0])
    page.press("#text", "Control+Enter")
    page.get_by_text("Correct this answer").click()
    page.select_option("select", MATHS)
    for token, message in (("wrong", "needs the server's token"), (TOKEN, "Learned and saved")):
        page.fill("#token", token)
        page.get_by_role("button", name="Teach the model").click()
        expect(page.locator("#status")).to_contain_text(message)
    assert corrections(url) == before + 1


def test_another_page_is_refused_even_with_the_token(url, browser, tmp_path):
    before = corrections(url)
    (other := tmp_path / "other.html").write_text("<p>Another page")
    page = browser.new_page()
    page.goto(other.as_uri())
    body = json.dumps({"text": TEXT, "labels": {"group": MATHS}})
    headers = {"Content-Type": "application/json", "Authorization": f"Bearer {TOKEN}"}
    send = "([url, options]) => fetch(url, {method: 'POST', ...options}).then(() => 'sent', () => 'blocked')"
    assert page.evaluate(send, [f"{url}/corrections", {"body": body, "headers": headers}]) == "blocked"
    with page.expect_response(f"{url}/corrections") as answered:
        page.evaluate(send, [f"{url}/corrections", {"body": body, "mode": "no-cors"}])
    assert (answered.value.status, corrections(url)) == (403, before)


def test_the_api_page_lists_every_route_and_can_try_one(url, open_page):
    page = open_page(f"{url}/docs")
    routes = {heading.split()[1] for heading in page.locator("h2 code").all_inner_texts()}
    assert routes == set(httpx.get(f"{url}/openapi.json", trust_env=False).json()["paths"])
    assert "/corrections" in routes
    page.get_by_role("button", name="Send").first.click()
    expect(page.locator(".trial pre").first).to_contain_text('"words": 21')
