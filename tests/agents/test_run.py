import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from skillstream.agent import verdicts
from tests.client.fleet import CANARY, NAME, STABLE

IN_FOLDER = Path(".claude/skills", NAME, "SKILL.md")


def test_the_check_outranks_the_report_file_which_outranks_the_exit_status(server, cli):
    says = 'printf "partial\\nName the linter" > "$SKILLSTREAM_REPORT"'
    cases = [
        ((), "exit 0", 0, "success"),
        ((), "exit 3", 3, "fail"),
        ((), "kill -9 $$", 137, "fail"),
        ((), says, 0, "partial"),
        (("--check", "false"), says, 1, "fail"),
        (("--check", "true"), "exit 3", 3, "success"),
        (("--check", "no-such-check"), "exit 0", 1, "error"),
        ((), 'echo "{broken" > "$SKILLSTREAM_REPORT"', 0, "error"),
    ]
    for options, script, status, result in cases:
        ran = cli("run", NAME, "--json", *options, "--", "sh", "-c", script)
        assert (ran.exit_code, json.loads(ran.stdout)["result"]) == (status, result)

    reports = server.stored()
    assert [report["result"] for report in reports] == [case[-1] for case in cases]
    assert [report["improvement"] for report in reports[3:5]] == ["Name the linter"] * 2


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ('\ufeff{"result": "FAIL", "cost_usd": 0.5}', ("fail", {"cost_usd": 0.5})),
        ('{"result": "fail", "cost_usd": -1, "agent_id": "x"}', ("fail", {})),
        ('{"improvement": "More"}', (None, {"improvement": "More"})),
        ("Success.\r\n", ("success", {})),
        ('```json\n{"result": "partial"}\n```\n', ("partial", {})),
        ("", (None, {})),
    ],
)
def test_a_report_file_keeps_its_result_whatever_else_is_wrong(tmp_path, text, verdict):
    (tmp_path / "report").write_text(text)

    assert verdicts.left_in(tmp_path / "report") == verdict


def test_in_a_canary_the_assigned_version_is_in_the_folder_for_that_run_alone(server, cli):
    cli("sync", ".claude/skills")
    version = server.start_canary()
    for _ in range(20):
        cli("run", NAME, "--", "grep", "-q", "formatter", IN_FOLDER)
        assert IN_FOLDER.read_text().endswith(STABLE)

    outcomes = {(report["skill_version"], report["result"]) for report in server.stored()}
    assert outcomes == {(version, "success"), ("1.0.0", "fail")}
    assert len(server.stored("assignment")) == 20


def test_runs_that_share_a_folder_in_a_canary_each_keep_their_own_version(server, cli):
    cli("sync", ".claude/skills")
    server.start_canary()
    script = f"""sleep 0.1; [ "$SKILLSTREAM_SKILL_VERSION" != 1.0.0 ]; canary=$?
        grep -q {CANARY.split()[-1]} {IN_FOLDER}; [ $? = $canary ]"""
    command = [sys.executable, "-m", "skillstream", "run", NAME, "--", "sh", "-c", script]
    runs = [subprocess.Popen(command, env=server.environ) for _ in range(5)]

    assert [run.wait() for run in runs] == [0] * 5


def test_a_run_that_cannot_begin_changes_nothing_and_is_not_counted(server, cli):
    cli("sync", ".claude/skills")
    server.start_canary()
    assert "no command nothing-here" in cli("run", NAME, "--", "nothing-here").stderr
    IN_FOLDER.write_text("mine")
    assert "has changes" in cli("run", NAME, "--", "true").stderr
    assert cli("run", NAME, "--into", "other", "--", "test", "-f", "{skill}").exit_code == 0

    assert IN_FOLDER.read_text() == "mine"
    assert not Path("other", NAME).exists()
    assert len(server.stored("assignment")) == 1


def test_a_terminated_run_stops_its_command_and_reports_an_error(server, project):
    agent = ["sh", "-c", "echo begun; exec sleep 60"]
    command = [sys.executable, "-m", "skillstream", "run", NAME, "--", *agent]
    with subprocess.Popen(command, env=server.environ, stdout=subprocess.PIPE) as run:
        run.stdout.readline()
        run.terminate()

    assert run.returncode == 128 + signal.SIGTERM
    assert [report["result"] for report in server.stored()] == ["error"]


def test_a_stop_that_comes_as_the_command_starts_reaches_it(server, cli, monkeypatch):
    class StoppedAtOnce(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            signal.raise_signal(signal.SIGTERM)

    monkeypatch.setattr(subprocess, "Popen", StoppedAtOnce)

    assert cli("run", NAME, "--", "sleep", "60").exit_code == 128 + signal.SIGTERM
    assert [report["result"] for report in server.stored()] == ["error"]


def test_a_run_stopped_during_its_check_reports_an_error_and_leaves_no_skill(server, project):
    options = ["--into", "skills", "--check", "echo begun; exec sleep 60"]
    command = [sys.executable, "-m", "skillstream", "run", NAME, *options, "--", "true"]
    with subprocess.Popen(command, env=server.environ, stderr=subprocess.PIPE) as run:
        run.stderr.readline()
        run.terminate()
        run.stderr.read()

    assert run.returncode == 128 + signal.SIGTERM
    assert [report["result"] for report in server.stored()] == ["error"]
    assert not (project / "skills" / NAME).exists()


def test_a_later_verdict_settles_a_deferred_run_but_not_one_that_failed(server, cli):
    server.start_canary()
    cli("run", NAME, "--defer", "good", "--", "true")
    assert not server.stored()
    cli("run", NAME, "--defer", "bad", "--", "false")

    assert "1 accepted" in cli("verdict", "good", "partial").stdout
    assert "1 duplicates" in cli("verdict", "bad", "success").stdout
    assert "not a ticket" in cli("verdict", "-", "success", stdin="hello").stderr
    assert [report["result"] for report in server.stored()] == ["fail", "partial"]
    assert {r["assignment"] for r in server.stored()} == {
        a["id"] for a in server.stored("assignment")
    }


def test_with_the_server_down_a_run_works_and_flush_sends_its_report_later(server, cli):
    cli("sync", "skills")
    server.stop()
    assert cli("run", NAME, "--", "grep", "-q", "imports", "{skill}").exit_code == 0
    assert cli("flush").exit_code == 1
    server.start()

    assert cli("flush").exit_code == 0
    assert [report["result"] for report in server.stored()] == ["success"]
