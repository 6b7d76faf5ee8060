import os
import shutil
import tarfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

DATA = Path(os.environ.get("WHOWROTE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def real_corpus(tmp_path_factory):
    """The path of a public corpus by name, unpacked if it is an archive. Skips where it is absent."""
    unpacked = {}

    def find(name):
        if (DATA / f"{name}.parquet").exists():
            return DATA / f"{name}.parquet"
        if not (DATA / f"{name}.tar.xz").exists():
            pytest.skip(f"needs the corpus {name}: set WHOWROTE_DATA to the folder that holds it")
        if name not in unpacked:
            unpacked[name] = tmp_path_factory.mktemp(name)
            with tarfile.open(DATA / f"{name}.tar.xz") as archive:
                archive.extractall(unpacked[name], filter="data")
        return unpacked[name] / name

    return find


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def open_page(browser):
    """Open a file or a server's URL in headless Chromium. A dialog, an error or an outside request fails the test."""
    context, faults = browser.new_context(), []

    def open_(place):
        url, page = place if isinstance(place, str) else place.as_uri(), context.new_page()
        own = "/".join(url.split("/")[:3]) + "/" if url.startswith("http") else url

        def guard(route):
            if route.request.url.startswith(own):
                return route.continue_()
            faults.append(f"request for {route.request.url}")
            return route.abort()

        page.route("**/*", guard)
        page.on("dialog", lambda dialog: (faults.append(f"dialog {dialog.message}"), dialog.dismiss()))
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(url)
        return page

    yield open_
    context.close()
    assert not faults
