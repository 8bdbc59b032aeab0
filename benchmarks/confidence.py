"""Calibrate VERA's confidence threshold on dev: the strictest one whose net success is within 0.02 of the best."""

from benchmarks.remembering import RememberingProposer
from uav_agents.vera import Options, Vera
from uav_eval import evaluate
from uav_nl2stl.dataset import load_inputs

THRESHOLDS = (0.0, 0.5, 0.6, 0.7, 0.8, 0.9)
_SLACK = 0.02


def main() -> None:
    proposer, tasks, net = RememberingProposer(), load_inputs("dev"), {}
    print("| Threshold | ESS | FSR | Net success |\n|---|---|---|---|")
    for threshold in THRESHOLDS:
        agent = Vera(proposer, options=Options(confidence=threshold))
        metrics = evaluate(map(agent.solve, tasks), "dev").metrics
        net[threshold] = metrics.net_success or 0.0
        print(f"| {threshold:g} | {metrics.ess:.3f} | {metrics.fsr:.3f} | {net[threshold]:.3f} |", flush=True)
    print(f"\nChosen: {max(threshold for threshold in net if net[threshold] >= max(net.values()) - _SLACK):g}")


if __name__ == "__main__":
    main()
