import http.client
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard.browser import PAGES, drawn
from skillstream import Client

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("demo")]


def test_a_stranger_gets_no_data_until_a_token_that_may_read(stranger, operator):
    received = []
    stranger.page.on(
        "websocket", lambda socket: socket.on("framereceived", lambda data: received.append(data))
    )
    stranger.open("evolution?skill=release-notes#key=guess", "Sign in")
    agent = operator.create_token("bot", "agent").token
    for token, answer in (("sst_x", "not valid"), ("né", "not a token"), (agent, "cannot sign in")):
        stranger.sign_in(token)
        expect(stranger.main).to_contain_text(answer)
    assert b"Current version" not in b"".join(received)

    analyst = operator.create_token("ana", "analyst")
    stranger.sign_in(analyst.token)
    stranger.shows("Current version", "0.4.0")
    assert b"Current version" in b"".join(received)
    assert analyst.token not in stranger.page.evaluate("JSON.stringify(localStorage)")
    drawn(stranger.page, "Evolution status")
    expect(stranger.main.locator(".diff")).to_be_visible()
    assert stranger.page.get_by_role("button", name="Reject").count() == 0
    stranger.turn_to("Missions")
    assert stranger.page.get_by_role("button", name="New mission").count() == 0

    operator.revoke_token(analyst.id)
    stranger.page.get_by_test_id("stSidebarNav").get_by_text("Trust").click()
    expect(stranger.main).to_contain_text("revoked")
    expect(stranger.main.locator(".figure")).to_have_count(0)


def test_a_token_sees_only_its_workspace_whose_empty_pages_say_what_to_do(stranger, demo_environ):
    with Client(workspace="new", environ=demo_environ) as new:
        token = new.create_token("mia", "maintainer").token
        stranger.open("?workspace=default", "Sign in")
        stranger.sign_in(token)
        drawn(stranger.page, "Overview")
        assert stranger.selection == {"workspace": "new"}
        for title in (*PAGES[1:], PAGES[0]):
            stranger.turn_to(title)
            expect(stranger.main.get_by_test_id("stCode")).to_contain_text("skillstream ")
            assert "release-notes" not in stranger.page.content()

        stranger.turn_to("Missions")
        stranger.press("New mission")
        stranger.dialog.get_by_label("Title").fill("Mine")
        stranger.press("Launch")
        expect(stranger.main).to_contain_text("No experiment yet")
        assert [event.actor for event in new.events(kind="mission.proposed")] == ["mia"]

    stranger.press("Sign out")
    drawn(stranger.page, "Sign in")
    stranger.page.wait_for_function("localStorage['skillstream.key'] === ''")


def _answer(served, method, path, headers):
    connection = http.client.HTTPConnection(urlsplit(served.url()).netloc)
    connection.request(method, path, headers=headers)
    response = connection.getresponse()
    connection.close()
    return response


def test_only_its_own_pages_may_connect_and_none_may_frame_it(served):
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade["Sec-WebSocket-Key"] = "c2l4dGVlbiBieXRlIGtleQ=="
    statuses = [
        _answer(served, "GET", "/_stcore/stream", upgrade | {"Origin": origin}).status
        for origin in (served.url().rstrip("/"), "http://127.0.0.1:1", "null")
    ]
    assert statuses == [101, 403, 403]
    policy = _answer(served, "GET", "/", {}).getheader("Content-Security-Policy")
    assert "frame-ancestors 'none'" in policy
