"""VERA's confidence threshold on dev of data 1.0.0. `benchmarks.strangers --curve` is for free wordings."""

from uav_agents.vera import Options, Vera
from uav_eval import evaluate
from uav_nl2stl.dataset import load_inputs

THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95)


def main() -> None:
    tasks = load_inputs("dev")
    print("| Threshold | ESS | FSR | Net success |\n|---|---|---|---|")
    for threshold in THRESHOLDS:
        agent = Vera(options=Options(confidence=threshold, first_language=True))
        metrics = evaluate(map(agent.solve, tasks), "dev").metrics
        print(f"| {threshold:g} | {metrics.ess:.3f} | {metrics.fsr:.3f} | {metrics.net_success:.3f} |", flush=True)


if __name__ == "__main__":
    main()
