"""What `--help` lists, so that a command's modules need be imported only when it is named."""

Index = dict[str, tuple[str, str]]
"""By a command's name: the modules that have it in `COMMANDS`, and its line of help."""

INDEX: Index = {
    "accept": ("trust", "Accept a persona's output."),
    "canary": ("canary", "Watch a new version's trial, or replay one from a file."),
    "events": ("audit", "Show the newest decisions."),
    "evolve": ("evolution patches trust", "See and steer how a skill evolves."),
    "flush": ("run", "Send the reports that wait on this machine."),
    "hooks": ("hooks", "Let Claude Code take part in canaries, and report."),
    "ingest": ("intake", "Store the records in files."),
    "learn": ("learn", "See where a skill's versions came from."),
    "lesson": ("trust", "Note what a persona got wrong, or right."),
    "mcp": ("mcp", "Serve skills, reports and experiments to an MCP client."),
    "network": ("network", "Publish skills, and follow those of other workspaces."),
    "outcome": ("trust", "Confirm what came of a persona's work."),
    "rate": ("trust", "Rate a persona's work from 1 to 5."),
    "rejected": ("intake", "List records that could not be counted, or retry them."),
    "report": ("intake", "Report one execution of a skill."),
    "research": ("missions", "Search for improvements with a swarm of experiments."),
    "run": ("run", "Run a command with a skill, and report how it went."),
    "schema": ("intake", "Print the JSON Schema of a record."),
    "scores": ("trust", "Show trust scores."),
    "skill": ("skills", "Add, read and configure skills."),
    "sync": ("sync", "Give a folder the stable version of each skill."),
    "themes": ("themes", "See what agents suggest, grouped by the change."),
    "token": ("access", "Give agents and people access to a workspace."),
    "verdict": ("run", "Settle a run that was left open."),
}
