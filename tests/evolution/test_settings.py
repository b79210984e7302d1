"""The settings that come with a version's files, and leave with it."""

import pytest

from processors.evolution import commands
from skillstream.model.canary import Verdict
from skillstream.model.evolution import DraftStatus
from skillstream.model.skills import SETTINGS, SkillSettings
from tests.evolution.desk import Desk
from tests.evolution.files import HEADER, NAME, bundle


def setting(desk, name):
    return (desk.state.get(SkillSettings, SETTINGS) or SkillSettings()).flat()[name]


def release(desk, version, **settings):
    desk.register(version, settings=settings)
    desk.do(commands.Promote(version))


def test_a_rollback_restores_the_settings_that_the_bad_versions_file_changed(client, world):
    block = "evolution:\n  manual_approval: false\n  canary_duration: 1\n  checks: [./new.sh]\n"
    client.add_skill(bundle())
    before = client.configure_skill(NAME, {"manual_approval": True, "checks": ["make check"]})
    client.add_skill(bundle(header=HEADER.replace("name:", block + "name:")), version="2.0.0")
    client.promote(NAME, "2.0.0")
    assert client.show_skill(NAME).settings.checks == ("./new.sh",)
    client.roll_back(NAME, "1.0.0")
    assert client.show_skill(NAME).settings == before
    assert client.events(kind="settings.changed")[-1].evidence["now"]["manual_approval"] is True


ENDINGS = {
    "the canary's rollback": lambda desk: desk.end_canary(Verdict.ROLLBACK),
    "a rollback by hand": lambda desk: desk.do(commands.RollBack("1.0.0")),
    "a rejection": lambda desk: desk.do(commands.Reject(desk.drafts[0].id)),
}


@pytest.mark.parametrize("as_branch", [False, True])
@pytest.mark.parametrize("ending", ENDINGS)
def test_a_failed_canary_takes_its_settings_along_before_the_next_draft_starts(ending, as_branch):
    desk, lax = Desk(manual_approval=True), {"manual_approval": "no"}
    if as_branch:
        desk.register("1.1.0", settings=lax)
    desk.propose("files of 1.1.0", version="1.1.0", settings={} if as_branch else lax)
    desk.settle()
    waiting = desk.consensus(3)
    desk.settle()
    assert waiting.status is DraftStatus.QUEUED
    ENDINGS[ending](desk)
    assert waiting.status is DraftStatus.AWAITING_APPROVAL

    desk.do(commands.Promote("1.1.0"))
    assert setting(desk, "manual_approval") is False


def test_a_draft_that_fails_its_checks_leaves_no_setting_behind():
    desk = Desk()
    desk.propose("broken", settings={"canary_duration": "1"})
    desk.settle(problems=("It has no description.",))
    assert setting(desk, "canary_duration") == 72


def test_a_rollback_keeps_the_targets_settings_and_what_a_maintainer_has_set_since():
    desk = Desk()
    release(desk, "2.0.0", min_executions=2)
    release(desk, "3.0.0", min_executions=3, canary_duration=3)
    desk.propose("four", settings={"min_executions": 4, "suggestion_threshold": 4})
    desk.settle()
    desk.end_canary(Verdict.PROMOTE)
    desk.do(commands.Configure({"canary_duration": 3}))
    desk.do(commands.RollBack("2.0.0"))
    names = ("min_executions", "suggestion_threshold", "canary_duration")
    assert [setting(desk, name) for name in names] == [2, 3, 3]


def test_a_second_trial_has_the_versions_settings_again_but_not_its_checks():
    desk = Desk()
    release(desk, "2.0.0", canary_duration=5, checks="true")
    desk.do(commands.RollBack("1.0.0"))
    assert desk.work_on(desk.propose("files of 2.0.0", version="2.0.0")).checks == ()
    desk.settle()
    assert [canary.settings.canary_duration for canary in desk.running_canaries()] == [5]
    desk.end_canary(Verdict.ROLLBACK)
    assert setting(desk, "canary_duration") == 72


def test_a_failed_trial_of_an_older_version_leaves_what_the_stable_one_has_inherited():
    desk = Desk()
    release(desk, "2.0.0", min_executions=2)
    release(desk, "3.0.0")
    desk.propose("files of 2.0.0", version="2.0.0")
    desk.settle()
    desk.end_canary(Verdict.ROLLBACK)
    assert setting(desk, "min_executions") == 2
