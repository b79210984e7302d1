"""The demo's data in real Chromium. The tests share one store, and each changes its own part."""

import pytest
from playwright.sync_api import expect

from benchmarks.dashboard.browser import PAGES, drawn
from skillstream import Client
from skillstream.model.missions import Plan
from skillstream.skills import Bundle
from tests.dashboard.tab import cli

pytestmark = [pytest.mark.browser, pytest.mark.xdist_group("demo")]

STRICT = "typescript-strict-mode"
HOSTILE = (
    '=1+1 <img src="/pixel.png" onerror="document.title=1"> ![x](/pixel.png) **b** :red[c]'
    ' "]; a -> b [label=<<b>d</b>>]'
)


def test_every_page_draws_its_charts(tab):
    charts = {}
    for title in (*PAGES[1:], PAGES[0]):
        tab.turn_to(title)
        if title == "Canary":
            tab.choose("Canary", "deploy-checklist 2.1.0")
            expect(tab.main).to_contain_text("Tripped")
            drawn(tab.page, title)
        charts[title] = tab.main.get_by_test_id("stVegaLiteChart").count()
    assert charts == dict(zip(PAGES, (2, 3, 3, 2, 3, 1), strict=True))


def test_overview_counts_the_skills_reports_and_lists_what_waits(tab, operator):
    totals = {
        skill.name: sum(version.executions for version in operator.status(skill.name).versions)
        for skill in operator.skills()
    }
    tab.turn_to("Overview")
    tab.shows("Executions", sum(totals.values()))
    assert {row["skill"]: int(row["executions"]) for row in tab.download("skills")} == totals
    needs = {(need["kind"], need["name"]) for need in tab.download("needs")}
    assert {("approval", "release-notes"), ("rollback", "deploy-checklist")} <= needs


def test_a_click_on_a_skill_opens_it(tab):
    tab.turn_to("Overview")
    weakest = tab.download("skills")[0]["skill"]
    grid = tab.main.locator(".dvn-scroller")
    grid.hover(position={"x": 50, "y": 50})
    grid.click(position={"x": 60, "y": 50}, delay=50)
    drawn(tab.page, "Evolution status")
    assert tab.selection["skill"] == weakest
    tab.page.go_back()
    drawn(tab.page, "Overview")


def test_evolution_and_canary_figures_equal_the_clis(tab, demo_environ):
    status = cli(demo_environ, "evolve", "status", STRICT)
    tab.open(f"evolution?skill={STRICT}", "Evolution status")
    tab.shows("Current version", status["current_version"])
    tab.shows("Its success rate", f"{status['confidence']['rate']:.1%}")
    for version in status["versions"]:
        row = tab.main.get_by_role("row").filter(has_text=version["version"]).first
        expect(row).to_contain_text(f"{version['executions']:,}{version['successes']:,}")
    charted = sum(int(row["executions"]) for row in tab.download("success"))
    assert charted == sum(version["executions"] for version in status["versions"])

    canary = cli(demo_environ, "canary", "status", "sql-review")["canary"]
    tab.turn_to("Canary")
    tab.choose("Canary", f"sql-review {canary['version']}")
    arm = canary["evidence"]["arms"]["canary"]
    rate = arm["successes"] / (arm["successes"] + arm["failures"])
    tab.shows(f"Canary {canary['version']}", f"{rate:.1%}")
    expect(tab.main).to_contain_text(canary["finding"]["reason"])


def test_trust_and_mission_figures_equal_the_clis(tab, demo_environ, operator):
    tab.turn_to("Trust")
    shown = [(row["persona"], int(row["score"]), row["level"]) for row in tab.download("scores")]
    assert shown == [(s["persona"], s["score"], s["level"]) for s in cli(demo_environ, "scores")]

    tab.turn_to("Missions")
    stats = cli(demo_environ, "research", "stats", tab.selection["mission"])
    tab.shows(f"Best {stats['plan']['metric']}", f"{stats['best_metric']:.6g}")
    tab.shows("Frontier", stats["frontier_size"])
    tab.shows("Experiments", stats["experiments_used"])
    path = [row["node"] for row in tab.download("nodes") if row["on_best_path"] == "true"]
    assert path == [step.node for step in operator.best_path(stats["id"])]


def test_an_approval_goes_through_and_a_rejection_too(tab, operator):
    before = {draft.status: draft.id for draft in operator.status("release-notes").drafts}
    tab.turn_to("Overview")
    tab.main.locator("a[href*=release-notes]", has_text="Review").first.click()
    expect(tab.main.locator(".diff")).to_contain_text("https://example.com/style")
    tab.press("Approve")
    tab.press("Yes, approve")
    expect(tab.page.get_by_test_id("stToast")).to_contain_text("Approved")
    approved = operator.events("release-notes", "draft.approved")
    assert [event.evidence["draft"] for event in approved] == [before["awaiting_approval"]]

    expect(tab.dialog).to_have_count(0)
    drawn(tab.page, "Evolution status")
    tab.choose("Draft", before["pending"])
    expect(tab.main).to_contain_text("Quorum")
    tab.press("Approve")
    tab.dialog.get_by_text("Do not wait for its quorum").click()
    tab.press("Yes, approve")
    expect(tab.main).not_to_contain_text("Quorum")
    assert operator.events("release-notes", "draft.approved")[-1].evidence["quorum_waived"]
    tab.press("Reject")
    tab.dialog.get_by_label("Reason").fill("Too chatty")
    tab.press("Yes, reject")
    expect(tab.main).to_contain_text("Too chatty")
    assert operator.status("release-notes").last_draft.id == before["pending"]


def test_a_rollback_goes_through_and_its_link_opens_the_same_view(tab, operator):
    tab.turn_to("Evolution status")
    tab.choose("Skill", "sql-review")
    tab.shows("Current version", "1.1.0")
    drawn(tab.page, "Evolution status")
    tab.main.get_by_role("radio", name="Platform").click()
    expect(tab.main.get_by_test_id("stVegaLiteChart").first).to_contain_text("codex")
    tab.press("Roll back")
    tab.press("Yes, roll back")
    tab.shows("Current version", "1.0.0")
    assert operator.status("sql-review").current_version == "1.0.0"

    assert tab.selection == {"workspace": "default", "skill": "sql-review", "by": "Platform"}
    tab.open(tab.page.url, "Evolution status")
    tab.shows("Current version", "1.0.0")
    expect(tab.main.get_by_test_id("stVegaLiteChart").first).to_contain_text("codex")


def test_a_patch_is_looked_for_read_and_made_a_draft(tab, operator):
    operator.accept("sql-review", "Statement: TRUNCATE\nRisk: Loses every row")
    tab.turn_to("Trust")
    tab.press("Look for patches")
    tab.press("Yes, look")
    expect(tab.dialog).to_have_count(0)
    (found,) = (patch for patch in operator.find_patches().patches if "TRUNCATE" in patch.diff)
    tab.page.locator(f".st-key-patch-{found.id} button").click()
    expect(tab.dialog.locator(".diff")).to_contain_text("TRUNCATE,Loses every row")
    tab.press("Make a draft of it")
    expect(tab.dialog).to_have_count(0)
    assert found.id in operator.drafts("sql-review")[-1].summary


def test_a_mission_is_launched_from_a_form_that_a_refresh_leaves_alone(tab, operator):
    tab.turn_to("Missions")
    watched = tab.selection["mission"]
    tab.press("New mission")
    tab.press("Launch")
    expect(tab.dialog).to_contain_text("needs a title")
    tab.dialog.get_by_label("Dollars").fill("3.5")
    tab.dialog.get_by_label("Title").press_sequentially("Faster ")

    operator.steer_mission(watched, "pause")
    expect(tab.main.locator(".pill").first).to_have_text("Paused")

    tab.page.keyboard.type("starts")
    tab.press("Launch")
    expect(tab.main).to_contain_text("No experiment yet")
    plan = operator.mission_stats(tab.selection["mission"]).plan
    assert plan == Plan(title="Faster starts", max_cost_usd=3.5)

    tab.press("Steer")
    tab.dialog.get_by_text("Cancel", exact=True).click()
    tab.press("Confirm")
    expect(tab.main.locator(".pill").first).to_have_text("Cancelled")


@pytest.fixture
def hostile(demo_environ, served):
    """A workspace with that text wherever an agent or a maintainer can put text."""
    header = "---\nname: plain\ndescription: A skill.\n---\n\n"
    with Client(workspace="hostile", environ=demo_environ) as client:
        client.add_skill(Bundle({"SKILL.md": f"{header}# Plain\n".encode()}))
        changed = Bundle({"SKILL.md": f"{header}# Plain\n\n{HOSTILE}\n".encode()})
        client.propose("plain", changed, summary=HOSTILE)
        version = client.status("plain").current_version
        report = {
            "skill_name": "plain",
            "skill_version": version,
            "agent_id": "a",
            "result": "fail",
        }
        signal = {"type": "signal", "persona": HOSTILE, "kind": "rating", "value": 5}
        suggestion = report | {"improvement": HOSTILE, "platform": HOSTILE}
        client.send([suggestion, signal, report | {"result": HOSTILE}])
        mission = client.propose_mission(Plan(title=HOSTILE, metric=HOSTILE, baseline=0)).id
        client.complete(mission, client.claim(mission, HOSTILE).node, 1.0, summary=HOSTILE)
        client.claim(mission, HOSTILE)


def test_hostile_text_stays_text_on_pages_in_graphs_and_in_downloads(tab, hostile):
    def is_inert():
        assert tab.page.locator("img[src*=pixel], [onerror], .sk b").count() == 0
        assert not [url for url in tab.requests if "pixel" in url]

    tab.open("evolution?workspace=hostile&by=Platform", "Evolution status")
    expect(tab.main.locator(".spread .strong")).to_have_text(HOSTILE)
    expect(tab.main.locator(".diff")).to_contain_text(f"+{HOSTILE}")
    expect(tab.main.get_by_test_id("stVegaLiteChart").first).to_contain_text("=1+1 <img")
    (theme,) = tab.download("themes")
    assert theme["text"] == theme["examples"] == f"'{HOSTILE}"
    is_inert()

    tab.turn_to("Missions")
    tab.main.get_by_test_id("stVegaLiteChart").first.locator(
        ".mark-symbol.role-mark path"
    ).last.hover()
    expect(tab.page.locator("#vg-tooltip-element")).to_contain_text(HOSTILE)
    assert tab.download("nodes")[1]["summary"] == f"'{HOSTILE}"
    is_inert()

    for title, text in (("Trust", HOSTILE), ("Pipeline", "=1+1 <img"), ("Overview", "Skills")):
        tab.turn_to(title)
        expect(tab.main).to_contain_text(text)
        is_inert()


def test_the_key_is_in_no_link_request_or_cookie(tab, served):
    key = served.link.partition("key=")[2]
    links = [link.get_attribute("href") for link in tab.page.locator("a[href]").all()]
    assert len(key) > 40
    assert len(links) >= len(PAGES)
    assert key not in repr([tab.page.url, links, tab.requests, tab.page.context.cookies()])
