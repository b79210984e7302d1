"""Every decision on a mission."""

from processors.missions import adoption, claims, ledger, lifecycle, results

HANDLERS = (
    lifecycle.open_mission,
    lifecycle.steer,
    lifecycle.schedule_swarm,
    lifecycle.write_synthesis,
    lifecycle.time_up,
    lifecycle.unaffordable,
    claims.take,
    claims.renew,
    results.complete,
    results.expire,
    ledger.request_reports,
    adoption.adopt,
    adoption.packaged,
    adoption.handed_back,
)
