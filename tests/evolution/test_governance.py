import pytest

from processors.evolution.commands import Approve, Configure, Promote, Reject, Request, Trigger
from skillstream import limits
from skillstream.errors import NotFound, Refused
from skillstream.model.canary import Verdict
from skillstream.model.drafting import Level
from skillstream.model.evolution import DraftStatus as Status
from skillstream.model.evolution import DraftSummary
from skillstream.model.skills import Experiment, Origin
from skillstream.model.themes import Theme, ThemeStatus
from tests.evolution.desk import Desk

NODE = Experiment("mission", "n4")


@pytest.mark.parametrize(
    ("level", "agents", "status"),
    [
        (Level.PATCH, 3, Status.CANARY),
        (Level.MINOR, 4, Status.PENDING),
        (Level.MINOR, 5, Status.CANARY),
        (Level.MAJOR, 9, Status.PENDING),
        (Level.MAJOR, 10, Status.AWAITING_APPROVAL),
    ],
)
def test_a_draft_from_consensus_needs_the_quorum_of_its_level(level, agents, status):
    desk = Desk()
    draft = desk.consensus(agents)

    desk.settle(level)

    assert draft.status is status


def test_support_accrues_until_the_quorum_is_met():
    desk = Desk()
    draft = desk.consensus(3)
    desk.settle(Level.MINOR)
    assert DraftSummary.of("review", draft).label == "PENDING (3/5)"

    desk.support(4)
    assert DraftSummary.of("review", draft).label == "PENDING (4/5)"
    desk.support(5)
    desk.settle()

    assert (draft.status, draft.version) == (Status.CANARY, "1.1.0")


def test_a_draft_that_loses_its_quorum_in_the_queue_gets_no_canary():
    desk = Desk()
    desk.propose("first")
    queued = desk.consensus(5)
    desk.settle(Level.MINOR)
    desk.theme("t", agents=4)

    desk.end_canary(Verdict.ROLLBACK)

    assert DraftSummary.of("review", queued).label == "PENDING (4/5)"


def test_approval_does_not_stand_in_for_a_quorum_and_is_remembered():
    desk = Desk()
    draft = desk.consensus(3)
    desk.settle(Level.MAJOR)

    desk.do(Approve(draft.id))
    assert draft.status is Status.PENDING
    desk.support(10)
    desk.settle()

    assert (draft.status, draft.version) == (Status.CANARY, "2.0.0")


def test_in_a_small_fleet_a_maintainer_waives_the_quorum_on_the_record():
    desk = Desk()
    draft = desk.consensus(3)
    desk.settle(Level.MINOR)

    desk.do(Approve(waive_quorum=True))
    desk.settle()

    assert draft.status is Status.CANARY
    assert "ada approved draft" in next(e.summary for e in desk.events if "waived" in e.summary)


@pytest.mark.parametrize(
    ("level", "status"), [(Level.PATCH, Status.CANARY), (Level.MINOR, Status.AWAITING_APPROVAL)]
)
def test_another_trigger_needs_a_maintainer_above_patch_level(level, status):
    desk = Desk()
    agents = tuple("abcdefghijkl")
    draft = desk.do(Trigger(kind=Origin.PLATFORM_GAP, reason="A gap.", agents=agents))

    desk.settle(level)

    assert draft.status is status


@pytest.mark.parametrize(
    ("cleared", "parents", "scope", "level", "status"),
    [
        (True, (), "", Level.MAJOR, Status.CANARY),
        (False, (), "", Level.MINOR, Status.AWAITING_APPROVAL),
        (True, ("1.0.0", "1.0.1"), "", Level.MAJOR, Status.CANARY),
        (False, ("1.0.0", "1.0.1"), "", Level.PATCH, Status.AWAITING_APPROVAL),
        (True, ("1.0.0", "1.0.1"), "prompt_refinement", Level.PATCH, Status.AWAITING_APPROVAL),
    ],
)
def test_an_experiment_goes_ahead_on_its_cleared_threshold(cleared, parents, scope, level, status):
    desk = Desk(scope=scope)
    desk.register("1.0.1")
    draft = desk.propose("x", Origin.EXPERIMENT, experiment=NODE, cleared=cleared, parents=parents)

    desk.settle(level)

    assert draft.status is status


@pytest.mark.parametrize(
    ("settings", "review"), [({"manual_approval": "true"}, {}), ({}, {"concerns": ("A URL.",)})]
)
def test_even_a_patch_waits_for_a_person_who_is_told(settings, review):
    desk = Desk(**settings)
    draft = desk.consensus(20)
    desk.settle(**review)
    assert draft.status is Status.AWAITING_APPROVAL
    assert [job["event"]["kind"] for job in desk.jobs("evolution.Notify")] == [
        "draft.awaiting_approval"
    ]

    desk.do(Approve())
    desk.settle()

    assert (draft.status, draft.approved_by) == (Status.CANARY, "ada")


def test_a_failed_check_ends_even_a_maintainers_draft():
    desk = Desk()
    draft = desk.propose("x")

    desk.settle(problems=("It fails `make check`.",))

    assert (draft.status, desk.skill.candidate) == (Status.REJECTED, None)


@pytest.mark.parametrize("as_branch", [False, True])
def test_a_version_sits_the_baselines_checks_and_brings_its_own_only_when_promoted(as_branch):
    desk, easier = Desk(checks="make check"), {"checks": ["true"]}
    if as_branch:
        desk.register("1.1.0", settings=easier)
    draft = desk.propose("files of 1.1.0", version="1.1.0", settings={} if as_branch else easier)
    assert desk.work_on(draft).checks == ("make check",)

    desk.settle()
    desk.end_canary(Verdict.PROMOTE)

    assert desk.work_on(desk.propose("next")).checks == ("true",)


def test_a_draft_cannot_be_approved_before_it_has_been_checked():
    desk = Desk()
    draft = desk.consensus(10)

    with pytest.raises(Refused, match="not waiting for approval"):
        desk.do(Approve(draft.id))


def test_approving_needs_a_name_unless_exactly_one_draft_waits():
    desk = Desk(manual_approval=True)
    with pytest.raises(NotFound):
        desk.do(Approve())
    first, second = desk.consensus(3, "a"), desk.consensus(3, "b")
    desk.settle()

    with pytest.raises(Refused, match=f"{first.id}, {second.id}"):
        desk.do(Approve())


def test_a_draft_that_is_made_again_is_not_approved_unseen():
    desk = Desk(manual_approval=True)
    draft = desk.consensus(3)
    desk.settle()
    read = draft.digest
    desk.register("1.0.1")
    desk.do(Promote("1.0.1"))
    desk.settle()

    for stale in (Approve(), Approve(draft.id), Approve(draft.id, digest=read)):
        with pytest.raises(Refused, match="skill diff review"):
            desk.do(stale)
    assert draft.status is Status.AWAITING_APPROVAL

    desk.do(Approve(digest=draft.digest))
    assert draft.approved_by == "ada"


def test_waiting_drafts_meet_changed_settings():
    desk = Desk(manual_approval=True)
    draft = desk.consensus(3)
    desk.settle()

    desk.do(Configure({"checks": "make check", "manual_approval": "no"}))
    assert desk.work_on(draft).checks == ("make check",)
    desk.settle()

    assert draft.status is Status.CANARY


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"canary_length": 1}, "no setting 'canary_length'"),
        ({"confidence_threshold": "85"}, "confidence_threshold cannot be 85.*<= 1"),
        ({"canary_duration": "nan"}, "canary_duration cannot be nan"),
        ({"scope": "everything"}, "scope cannot be everything"),
    ],
)
def test_a_bad_setting_is_refused_by_name(changes, cause):
    with pytest.raises(Refused, match=cause):
        Desk().do(Configure(changes))


def test_rejecting_a_draft_in_its_canary_stops_the_canary_and_its_theme():
    desk = Desk()
    desk.consensus(3)
    desk.settle()

    desk.do(Reject("v1.0.1", "Not our style."))

    assert (desk.skill.candidate, desk.running_canaries()) == (None, [])
    assert desk.state.get(Theme, "t").status is ThemeStatus.REJECTED


def test_consensus_that_formed_before_the_skill_was_added_is_taken_up_then():
    desk = Desk(registered=False)
    assert desk.consensus(3) is None

    desk.register("1.0.0")

    assert [draft.themes for draft in desk.drafts] == [("t",)]


def test_a_statistical_trigger_has_one_open_draft_at_a_time():
    desk = Desk()
    drop = Trigger(kind=Origin.CONFIDENCE_DROP, reason="It fell.")

    assert desk.do(drop) is not None
    assert desk.do(drop) is None


def test_open_drafts_are_limited():
    desk = Desk()
    for n in range(limits.OPEN_DRAFTS):
        desk.consensus(3, f"t{n}")

    assert desk.consensus(3, "one more") is None
    assert "draft.refused" in {event.kind for event in desk.events}
    with pytest.raises(Refused, match="open drafts"):
        desk.do(Request("More."))
