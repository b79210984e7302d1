import json
import pkgutil
import re
import subprocess
import sys
from importlib import import_module

import pytest

import app_server.commands
import skillstream.cli

LINE = '{"skill_name": "s", "skill_version": "1.0.0", "agent_id": "a", "result": "success"}\n'


def test_a_broken_line_is_named_the_others_are_stored_and_the_status_is_1(run, tmp_path):
    file = tmp_path / "reports.jsonl"
    file.write_text(LINE + LINE.replace("success", "\\u001b[2Jgreat") + LINE)
    status, output, errors = run("ingest", file)
    assert (status, output) == (1, "2 accepted, 0 duplicates, 1 rejected.\n")
    assert errors.startswith(f"{file}, line 2: result: ")
    assert "\x1b" not in errors


def test_two_commands_at_once_both_succeed(start, run):
    both = [start("ingest", "-", "--json") for _ in range(2)]
    for process in both:
        process.stdin.write(LINE * 3)
        process.stdin.close()
    assert [json.load(process.stdout)["accepted"] for process in both] == [3, 3]
    status = json.loads(run("evolve", "status", "s", "--json")[1])
    assert status["versions"][0]["executions"] == 6


def test_wrong_usage_is_2_and_a_refusal_is_1_with_one_line(run, environ, unused_port):
    assert run("ingest", "missing.jsonl")[0] == 2
    environ["SKILLSTREAM_URL"] = f"http://127.0.0.1:{unused_port}"
    status, output, errors = run("skill", "list", "--json")
    assert (status, output) == (1, "")
    assert re.fullmatch(r"Error: The API at .* check SKILLSTREAM_URL\.\n", errors)


def test_doctor_names_each_missing_part_and_its_remedy(run, environ, unused_port, tmp_path):
    environ["SKILLSTREAM_KAFKA"] = f"127.0.0.1:{unused_port}"
    environ["SKILLSTREAM_EMBEDDING_MODEL"] = environ["PATH"] = str(tmp_path)
    status, output, _ = run("doctor", "--json")
    found = {
        finding["part"]: (finding["state"], finding["detail"]) for finding in json.loads(output)
    }
    assert status == 1
    assert found.pop("Store")[0] == "ok"
    for part, state, remedy in [
        ("Kafka", "broken", "SKILLSTREAM_KAFKA"),
        ("Embedding model", "broken", "SKILLSTREAM_EMBEDDING_MODEL"),
        ("Sandbox", "absent", "bubblewrap"),
        ("Claude", "absent", "ANTHROPIC_API_KEY"),
    ]:
        assert found[part][0] == state
        assert remedy in found[part][1]


def test_help_loads_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "skillstream", "--help"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not re.findall(r"\| +(polars|msgspec|starlette|chdb|kafka|mcp|rich)$", imported, re.M)


@pytest.mark.parametrize("package", [skillstream.cli, app_server.commands])
def test_the_index_lists_every_command_of_every_module(package):
    found = {
        (command.name, module.name)
        for module in pkgutil.iter_modules(package.__path__)
        for command in getattr(import_module(f"{package.__name__}.{module.name}"), "COMMANDS", ())
    }
    listed = package.INDEX.items()
    assert found == {(name, module) for name, (modules, _) in listed for module in modules.split()}
