import json
import shutil
from datetime import timedelta

import pytest

from analytics.migrate import migrations
from app_server.simulation import START, Simulation
from tests.formats.make import FOLDER, answers, ingest_rows

FORMATS = sorted(path.stem for path in FOLDER.glob("*.json"))


def test_the_current_format_has_an_archive():
    assert f"format-{max(migrations())}" in FORMATS


@pytest.mark.parametrize("name", FORMATS)
def test_a_released_store_opens_whole_and_goes_on(name, environ, tmp_path):
    shutil.unpack_archive(FOLDER / f"{name}.tar.xz", environ["SKILLSTREAM_HOME"], filter="data")
    with Simulation(environ, START + timedelta(minutes=12)) as world:
        client = world.client()
        assert answers(client) == json.loads((FOLDER / f"{name}.json").read_text())
        mission = client.missions()[0].id
        assert [leaf.metric for leaf in client.frontier(mission).leaves] == [2]
        assert client.suggest(mission)
        assert ingest_rows(client, tmp_path).accepted == 0
        world.advance(timedelta(hours=25))
        status = client.status("lint")
        assert status.canary.canary.stage == 1
        assert "WRITING" not in [draft.label for draft in status.drafts]
        assert client.missions()[0].running == 0
        assert not client.events(kind="fault")
