"""What follows from every change to a mission's claims."""

import msgspec

from processors.missions import search
from processors.missions.commands import ExpireClaims, FileReports, RequestReports
from processors.missions.dag import Dag
from processors.turn import Turn
from skillstream.model.missions import Node

_EXPIRY, _REPORTS = "expire-stale-claims", "file-reports"
_REPORTS_AT_ONCE = 1_000


def save(turn: Turn, dag: Dag) -> None:
    search.refresh(dag)
    dag.ledger.leaders = {
        id_: msgspec.structs.replace(dag.nodes[id_], config={}, metrics={})
        for id_ in (*dag.ledger.frontier, *dag.ledger.shortlist)
    }
    turn.state.put(dag.ledger)
    if dag.ledger.claims:
        first = min(claim.expires for claim in dag.ledger.claims.values())
        turn.schedule(_EXPIRY, first, ExpireClaims())
    else:
        turn.unschedule(_EXPIRY)


def file_report(turn: Turn, dag: Dag, node: Node) -> None:
    """The nodes that finish between two ticks share a job, so reports add few commits."""
    unreported = dag.ledger.unreported
    unreported.append(node.id)
    if len(unreported) == 1:
        turn.schedule(_REPORTS, turn.now, RequestReports())
    elif len(unreported) == _REPORTS_AT_ONCE:
        request_reports(turn, RequestReports())


def request_reports(turn: Turn, _: RequestReports) -> None:
    ledger = Dag.of(turn.state, turn.key.name).ledger
    nodes, ledger.unreported = tuple(ledger.unreported), []
    turn.state.put(ledger)
    turn.unschedule(_REPORTS)
    turn.request(f"reports-{nodes[0]}", FileReports(nodes))
