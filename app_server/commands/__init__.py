"""CLI commands that need the whole distribution. Each imports its heavy parts when it runs."""

from skillstream.cli.index import Index

INDEX: Index = {
    "api": ("roles", "Serve the HTTP API in front of the workers."),
    "dashboard": ("dashboard", "Serve the dashboard, with or without a running server."),
    "demo": ("demo", "Watch a simulated fleet improve its skills."),
    "doctor": ("doctor", "Say what is missing, and how to get it."),
    "notebooks": ("notebooks", "Open the notebooks in JupyterLab."),
    "up": ("roles", "Run the engine, the effects, the API and the dashboard."),
    "worker": ("roles", "Run the pipeline for a share of Kafka's partitions."),
    # These add to groups that the client lists.
    "canary": ("canary", ""),
    "research": ("research", ""),
    "themes": ("themes", ""),
}
