from tests.evolution.files import NAME, bundle


def report(version, result, **fields):
    return {
        "skill_name": NAME,
        "skill_version": version,
        "agent_id": "a1",
        "result": result,
    } | fields


def test_totals_cover_unregistered_versions_in_the_order_of_their_numbers(cli, client):
    client.send(
        [report("1.10.0", "success"), report("1.9.0", "partial"), report("1.9.0", "success")]
    )
    before = cli.json("evolve", "status", NAME)
    assert (before["current_version"], before["status"]) == (None, "unregistered")
    assert "UNREGISTERED" in cli("evolve", "status", NAME)

    cli("skill", "add", bundle())
    client.send([report("1.0.0", result) for result in ("success", "fail", "error")])
    status = cli.json("evolve", "status", NAME)

    assert [(v["version"], v["executions"], v["successes"]) for v in status["versions"]] == [
        ("1.0.0", 3, 1),
        ("1.9.0", 2, 1),
        ("1.10.0", 1, 1),
    ]
    assert (status["current_version"], status["confidence"]["rate"]) == ("1.0.0", 0.5)
    assert "skill add" in cli("evolve", "status", "unheard-of", exits=1)


def test_a_maintainer_is_led_from_a_trigger_to_a_canary_and_back(cli, client):
    cli("skill", "add", bundle())
    client.send([report("1.0.0", "fail", improvement="Mention \x1b[2J the changelog")])
    cli("evolve", "trigger", NAME, "--suggestion", "Add a monorepo example")

    waiting = cli("evolve", "status", NAME)
    assert "AWAITING APPROVAL" in waiting
    assert "Checks: format checked only" in waiting
    assert 'the changelog" (1 agent, 1 mention)' in waiting
    assert "\x1b" not in waiting
    assert "monorepo" in cli("skill", "diff", NAME)

    assert "other content" in cli("evolve", "approve", NAME, "--digest", "0" * 12, exits=1)
    cli(*waiting.partition("Approve it: skillstream")[2].partition("\n")[0].split())
    assert "1.1.0" in cli("evolve", "status", NAME).partition("\nCanary\n")[2].partition("\n\n")[0]
    cli("evolve", "reject", NAME, "--reason", "Too vague.")

    assert "No active canary." in cli("evolve", "status", NAME)
    assert "was rejected. Too vague." in cli("evolve", "history", NAME)
