"""Our choice of node against three rules, with one proposer for all. More is better.

The policy was tuned only on the objectives and seeds that --tuning runs.
"""

from collections.abc import Iterator, Mapping
from functools import partial

import click
import numpy as np
from scipy import stats

from benchmarks.missions import swarm
from benchmarks.missions.objectives import FOR_TUNING, REPORTED, Objective, Vector
from skillstream.cli.output import say, table
from skillstream.model.missions import MissionType

_RIVALS = {"Random": swarm.at_random, "Greedy": swarm.greedy, "ShinkaEvolve": swarm.shinka}
_OURS = {"Ours, no merges": swarm.ours_without_merges, "Ours": swarm.ours}
_FIRST_TUNING_SEED = 1000
_ROW = "{:<23}{:>6}{:>9}{:>9}{:>14}{:>17}{:>9}{:>17}{:>13}"


def compared(curves: Mapping[str, Vector]) -> Iterator[str]:
    """Each rule's mean final score, our lead on the best rule, and when we reach its score."""
    finals = {name: curve[:, -1] for name, curve in curves.items()}
    yield from (f"{final.mean():.3f}" for final in finals.values())
    rival = max((finals[name] for name in _RIVALS), key=np.mean)
    lead = finals["Ours"] - rival
    margin = stats.t.ppf(0.975, len(lead) - 1) * stats.sem(lead)
    yield f"{lead.mean():+.3f} ± {margin:.3f}"
    reached = curves["Ours"].mean(axis=0) >= rival.mean() - 1e-12
    yield f"{(reached.argmax() + 1) / len(reached):.0%}" if reached.any() else "never"


def shape(objective: Objective, kind: MissionType, seeds: range, experiments: int) -> list[str]:
    figures = []
    for seed in seeds:
        best, dag = swarm.search(objective, swarm.ours, seed, 4, experiments, kind)
        ledger, share = dag.ledger, max(dag.subtrees.values()) / dag.ledger.frontier_size
        merges = sum(len(node.parents) > 1 for node in dag.nodes.values())
        counts = ledger.max_depth, ledger.frontier_size, merges
        figures.append((*counts, 100 * share, 100 * ledger.reverted / experiments, best[-1]))
    *means, score = np.mean(figures, axis=0)
    return [kind, *(f"{mean:.0f}" for mean in means), f"{score:.3f}"]


@click.command(help=__doc__)
@click.option("--agents", multiple=True, default=(1, 8, 32), show_default=True)
@click.option("--seeds", "count", default=30, show_default=True)
@click.option("--experiments", default=400, show_default=True)
@click.option("--tuning", is_flag=True)
def main(agents: tuple[int, ...], count: int, experiments: int, tuning: bool) -> None:
    first, objectives = (_FIRST_TUNING_SEED, FOR_TUNING) if tuning else (0, REPORTED)
    seeds, rules = range(first, first + count), _RIVALS | _OURS
    say(_ROW.format("Objective", "Agents", *rules, "Lead (95%)", "To match it"))
    for objective in objectives:
        for size in agents:
            run = partial(swarm.search, objective, agents=size, experiments=experiments)
            curves = {
                name: np.array([run(rule, seed)[0] for seed in seeds])
                for name, rule in rules.items()
            }
            say(_ROW.format(objective.name, size, *compared(curves)))
    say(f"\nThe five types on {objectives[0].name}, with 4 agents and 10 seeds:")
    table(
        ("Type", "Depth", "Leaves", "Merges", "% in one subtree", "% reverted", "Score"),
        (shape(objectives[0], kind, seeds[:10], experiments) for kind in MissionType),
    )


if __name__ == "__main__":
    main()
