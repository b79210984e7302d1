import json
from unittest import mock

import pytest
from click.testing import CliRunner

from analytics.tallies import counts
from skillstream.cli import root
from skillstream.errors import NotFound
from skillstream.model.intake import FileOptions

ROW = {"skill_name": "s", "skill_version": "1.0.0", "agent_id": "a", "result": "success"}


def save(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def totals(receipt):
    return receipt.accepted, receipt.duplicates, receipt.rejected


def test_equal_rows_are_two_executions_and_a_file_adds_only_what_it_gained(client, world, tmp_path):
    file = tmp_path / "monday" / "reports.jsonl"
    assert totals(client.ingest(save(file, [ROW, ROW]))) == (2, 0, 0)
    assert totals(client.ingest(save(file, [ROW, ROW, ROW]))) == (1, 2, 0)
    assert totals(client.ingest(save(file, [ROW | {"result": "fail"}]))) == (1, 0, 0)
    assert totals(client.ingest(save(tmp_path / "tuesday" / file.name, [ROW]))) == (1, 0, 0)
    assert counts(world.services.store, "default").row(0)[:2] == (5, 4)


def test_the_files_before_a_refused_one_get_their_receipt(client, tmp_path):
    good, bad = save(tmp_path / "a.jsonl", [ROW]), tmp_path / "b.csv"
    bad.write_text("nothing,known\n1,2\n")
    with mock.patch("skillstream.cli.output.Client", return_value=client):
        result = CliRunner().invoke(root(), ["ingest", "--json", str(good), str(bad), str(good)])
    assert (result.exit_code, json.loads(result.stdout)["accepted"]) == (1, 1)
    assert result.stderr.startswith(f"Not read: {good}.\nError: Cannot read {bad}")


def test_an_id_counts_once_within_its_workspace_and_skill(client, world):
    named = ROW | {"id": "1"}
    assert totals(client.send([named, named, named | {"skill_name": "other"}])) == (2, 1, 0)
    assert totals(client.send([named])) == (0, 1, 0)
    assert totals(world.client("elsewhere").send([named])) == (1, 0, 0)


def test_a_rejected_record_is_kept_until_it_is_corrected(client, world, tmp_path):
    file = tmp_path / "reports.csv"
    file.write_text("skill_name,skill_version,agent_id,result\ns,1.10,a,ok\ns,1.10,,fail\n")
    assert totals(client.ingest(file)) == totals(client.ingest(file)) == (0, 0, 2)
    listed = client.rejected()
    assert [rejection.origin for rejection in listed] == [f"{file}, line 2", f"{file}, line 3"]
    assert totals(client.retry_rejected()) == (0, 0, 2)
    assert totals(client.retry_rejected((listed[0].id,), {"result": "success"})) == (1, 0, 0)
    assert [rejection.id for rejection in client.rejected()] == [listed[1].id]
    assert counts(world.services.store, "default", "skill_version").row(0)[:3] == ("1.10", 1, 1)
    with pytest.raises(NotFound):
        client.retry_rejected((listed[0].id,))


def test_a_retry_reads_a_record_as_its_files_options_said(client, world, tmp_path):
    row = ROW | {"result": "ok", "run": "7", "when": "02/01/2026", "tokens": 10**30}
    options = FileOptions(columns={"id": "run", "ts": "when"}, date_order="dmy")
    assert totals(client.ingest(save(tmp_path / "a.jsonl", [row]), options)) == (0, 0, 1)
    assert totals(client.retry_rejected((), {"result": "success"})) == (1, 0, 0)
    stored = world.services.store.rows("SELECT id, toString(toDate(ts)), extra FROM reports")
    assert stored == [("7", "2026-01-02", f'{{"tokens":{10**30}}}')]


def test_a_retry_leaves_a_broken_row_its_reason(client, tmp_path):
    file = tmp_path / "reports.csv"
    file.write_text("skill_name,skill_version,agent_id,result\ns,1,a,fail,more\n")
    client.ingest(file)
    assert totals(client.retry_rejected()) == (0, 0, 1)
    assert "has 5 values" in client.rejected()[0].reason
