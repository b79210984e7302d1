import csv
import json
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import expect

from app_streamlit.app import REFRESH_SECONDS
from benchmarks.dashboard.browser import drawn, turn_to

_PAUSABLE_REFRESH = """period => {
  const every = setInterval, state = "data-test-script-state";
  const idle = () => !!document.querySelector(`[${state}=notRunning]`);
  let asked = false, paused = false;
  new MutationObserver(() => asked &&= !idle())
    .observe(document, {subtree: true, attributeFilter: [state]});
  window.setInterval = (tick, ms, ...more) => every(
    ms === period ? () => { if (!paused) { asked = true; tick(); } } : tick, ms, ...more);
  window.pauseRefresh = () => paused = !asked && idle();
  window.resumeRefresh = () => paused = false;
}"""


class Tab:
    """A page of the dashboard, which notes errors and any request that goes elsewhere."""

    def __init__(self, browser, served):
        self.served = served
        self.page = browser.new_context(viewport={"width": 1400, "height": 2000}).new_page()
        self.page.set_default_timeout(60_000)
        self.page.add_init_script(f"({_PAUSABLE_REFRESH})({REFRESH_SECONDS * 1000})")
        self.faults = []
        self.requests = []
        self.page.on("pageerror", lambda error: self.faults.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))

    @property
    def main(self):
        return self.page.get_by_test_id("stMain")

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    @property
    def selection(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def open(self, url, title):
        self.page.goto(url if "://" in url else self.served.url(url))
        drawn(self.page, title)

    def turn_to(self, title):
        if self.page.locator("h1").inner_text().strip() != title:
            turn_to(self.page, title)
        self.check()

    @contextmanager
    def between_refreshes(self):
        """At a refresh, Streamlit drops the file behind a download button and sets each choice."""
        self.page.wait_for_function("() => pauseRefresh()")
        try:
            yield
        finally:
            self.page.evaluate("resumeRefresh()")

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label)
        box.wait_for()
        with self.between_refreshes():
            box.click()
            box.fill(option)
            box.press("Enter")

    def press(self, name):
        self.page.get_by_role("button", name=name).last.click()

    def shows(self, label, value):
        tile = self.main.locator(".figure", has=self.page.get_by_text(label, exact=True))
        expect(tile.locator(".value")).to_have_text(f"{value:,}" if type(value) is int else value)

    def download(self, name):
        button = self.page.locator(f".st-key-csv-{name} button:visible")
        button.wait_for()
        with self.between_refreshes(), self.page.expect_download() as download:
            button.click()
        with download.value.path().open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def sign_in(self, token):
        self.page.get_by_role("textbox", name="Token").fill(token)
        self.press("Sign in")

    def check(self):
        assert self.page.get_by_test_id("stException").all_inner_texts() == []
        assert "Traceback" not in self.served.log.read_text(), self.served.log.read_text()
        assert self.faults == []
        own = (self.served.url(), "data:", "blob:")
        assert [url for url in self.requests if not url.startswith(own)] == []


def cli(environ, *arguments):
    command = [sys.executable, "-m", "skillstream", *arguments, "--json"]
    return json.loads(subprocess.run(command, env=environ, capture_output=True, check=True).stdout)
