"""The demo's skills, and the work that the fleet does with each."""

from app_server.demo import trust
from app_server.demo.fleet import Cue, Wish, Work
from skillstream.skills import Bundle


def _skill(name: str, version: str, description: str, instructions: str) -> Bundle:
    header = f"name: {name}\ndescription: {description}\nmetadata:\n  version: {version}\n"
    return Bundle({"SKILL.md": f"---\n{header}---\n\n{instructions}".encode()})


STRICT = Work(
    "typescript-strict-mode",
    {"library": 0.97, "web app": 0.95, "command-line tool": 0.97, "monorepo": 0.62},
    per_hour=45,
    cues=(Cue("monorepo", ("monorepo",), +0.33), Cue("aliases", ("web app",), +0.03)),
    wishes=(
        Wish(
            "monorepo",
            ("monorepo",),
            (
                "In a monorepo, turn on strict in the shared base config first",
                "For a monorepo, enable strict in the shared base config first",
                "Turn on strict in the monorepo's shared base config first",
            ),
            chance=0.04,
        ),
        Wish(
            "aliases",
            ("web app",),
            ("Check that path aliases still resolve", "Verify that the path aliases still resolve"),
            from_day=4,
        ),
    ),
)
DEPLOY = Work(
    "deploy-checklist",
    {"hotfix": 0.92, "weekly release": 0.95, "configuration change": 0.96},
    per_hour=25,
    cues=(Cue("all regions at once", ("hotfix", "weekly release"), -0.35),),
    wishes=(
        Wish(
            "all regions at once",
            ("hotfix", "weekly release"),
            (
                "Deploy to all regions at once to save time",
                "To save time, deploy to all regions at once",
            ),
            from_day=2,
        ),
    ),
)
REVIEW = Work(
    trust.SKILL,
    {"new column": 0.97, "new table": 0.98, "backfill": 0.96, "new index": 0.6},
    per_hour=40,
    cues=(Cue("concurrently", ("new index",), +0.35),),
)
NOTES = Work(
    "release-notes",
    {"minor release": 0.93, "major release": 0.88},
    per_hour=15,
    wishes=(
        Wish(
            "https://",
            ("major release",),
            ("Follow the style guide at https://example.com/style",),
            chance=0.1,
            from_day=3,
        ),
        Wish(
            "thank",
            ("minor release",),
            ("Thank first-time contributors by name",),
            agents=3,
            chance=0.5,
            from_day=4,
        ),
    ),
)

FILES = (
    _skill(
        STRICT.skill,
        "1.2.0",
        "Turn on TypeScript's strict mode in a project, and fix what it finds.",
        "# TypeScript strict mode\n\n"
        "1. Turn on strict in the compiler's options.\n"
        "2. Fix the new errors one file at a time, starting with those that import nothing.\n"
        "3. Run the tests, and report the files that you changed.\n",
    ),
    _skill(
        DEPLOY.skill,
        "2.0.0",
        "Take a release to production.",
        "# Deploy checklist\n\n"
        "1. Check that the build is green.\n"
        "2. Deploy, and watch the error rate for ten minutes.\n"
        "3. Announce the release.\n",
    ),
    _skill(
        NOTES.skill,
        "0.4.0",
        "Write release notes from merged pull requests.",
        "# Release notes\n\n"
        "1. List the pull requests merged since the last tag.\n"
        "2. Say what a user gains from each, in one sentence.\n"
        "3. Put breaking changes first.\n",
    ),
)
