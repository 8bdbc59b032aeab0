"""VERA on dev in one process: its scores, time and memory, and how often each stage sent something back."""

import argparse
import resource
import statistics
from collections import Counter

from uav_agents.vera import Options, Vera
from uav_agents.vera.embedded.proposer import EmbeddedProposer
from uav_eval import evaluate
from uav_nl2stl.dataset import load_inputs
from uav_schemas import Decision

_SCORES = ("ess", "fsr", "unsat_recall", "clarification_recall", "task_success", "net_success", "flyable")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.vera", description=__doc__)
    parser.add_argument("--tagger-alone", action="store_true", help="read with the one model that `plan` uses")
    proposer = EmbeddedProposer() if parser.parse_args().tagger_alone else None
    agent, tasks = Vera(proposer, options=Options(first_language=True)), load_inputs("dev")
    answers = [agent.solve(task) for task in tasks]
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    metrics = evaluate(answers, "dev").metrics
    for name in _SCORES:
        print(f"{name}: {getattr(metrics, name):.3f}")
    seconds = [each.usage.seconds or 0.0 for each in answers if each.usage and each.decision is Decision.SAT]
    print(f"sentence to flight: median {statistics.median(seconds):.2f} s, most {max(seconds):.1f} s")
    print(f"peak memory: {peak_mb:.0f} MB")
    fired: Counter[str] = Counter()
    for answer in answers:
        rounds = answer.rounds or ()
        failed = [each.diagnostic for each in rounds if each.diagnostic and not each.diagnostic.passed]
        fired.update({f"failed at {found.stage}" for found in failed} | {f"had a {r.source} round" for r in rounds})
    for event, count in sorted(fired.items()):
        print(f"{event}: {count} of {len(tasks)} tasks")


if __name__ == "__main__":
    main()
