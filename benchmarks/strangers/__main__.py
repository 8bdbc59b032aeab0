"""Put strangers' missions to an agent and judge its flights. The exit status is 1 if a mutation passes in silence."""

import argparse
from functools import partial
from importlib import import_module
from pathlib import Path

from benchmarks.strangers import report
from benchmarks.strangers.asking import fly_reading
from benchmarks.strangers.judging import Judgement, judge
from benchmarks.strangers.missions import SETS, LabelledMission, load_missions, load_worlds, spread
from benchmarks.strangers.mutations import try_mutants
from benchmarks.strangers.running import ResumableRun, code_hash
from uav_agents import Agent
from uav_agents.vera import Options, Vera
from uav_nl2stl import World
from uav_schemas import Decision, InputError
from uav_schemas.vehicle import load_vehicle

_THRESHOLDS = (0.0, 0.5, 0.7, 0.9, 0.97)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.strangers", description=__doc__)
    add = parser.add_argument
    add("--set", required=True, choices=SETS)
    add("--maps", required=True, type=Path, metavar="DIR", help="holds monaco.map.json and helsinki.map.json")
    add("--agent", default="vera", help="vera, or module:Class")
    add("--limit", type=int, metavar="N", help="N missions, evenly spread over the set")
    add("--readings-only", action="store_true", help="fly only the readings whose normal form is not the gold's")
    add("--curve", nargs="*", type=float, metavar="T", help=f"run again at these thresholds; unsaid, {_THRESHOLDS}")
    add("--mutations", action="store_true", help="add a clause, a negation and a number to each mission that flew")
    add("--check-gold", action="store_true", help="run no agent: fly or refute each mission's first reading")
    add("--out", type=Path, default=Path("out/strangers"), metavar="DIR", help="where answers are kept, to resume")
    return parser


def _build(name: str, confidence: float | None) -> Agent:
    if name == "vera":
        options = Options() if confidence is None else Options(confidence=confidence)
        return Vera(options=options, vehicle=load_vehicle())
    module, _, attribute = name.partition(":")
    try:
        agent: Agent = getattr(import_module(module), attribute)()
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"--agent is vera or module:Class, and {name!r} cannot be loaded: {error}") from None
    return agent


def _check_gold(missions: list[LabelledMission], worlds: dict[str, World]) -> int:
    answerable, failures = [mission for mission in missions if mission.readings], 0
    for mission in answerable:
        world = worlds[mission.map]
        judgement, detail = judge(mission, world, fly_reading(mission.readings[0], mission, world))
        if judgement is not Judgement.RIGHT:
            failures += 1
            print(f"{mission.id}, {judgement}: {detail}", flush=True)
    print(f"{len(answerable) - failures} of {len(answerable)} labels are borne out by a flight or a refutation")
    return int(failures > 0)


def _run(arguments: argparse.Namespace) -> int:
    missions = spread(load_missions(arguments.set), arguments.limit)
    worlds = load_worlds(missions, arguments.maps)
    if arguments.check_gold:
        return _check_gold(missions, worlds)
    code, log, is_dev = code_hash(), arguments.out / f"{arguments.set}.jsonl", arguments.set == "dev"

    def run_at(confidence: float | None) -> ResumableRun:
        build, settings = partial(_build, arguments.agent, confidence), f"{code} {arguments.agent} {confidence}"
        return ResumableRun(build, settings, worlds, log, arguments.readings_only)

    def answers_of(run: ResumableRun) -> report.Answered:
        return [(mission, run.answer(mission)) for mission in missions]

    mode = "readings only" if arguments.readings_only else "flights"
    print(f"{arguments.agent} on {len(missions)} missions of {arguments.set}, {mode}, code {code[:12]}\n", flush=True)
    run = run_at(None)
    answered = answers_of(run)
    print(*(report.errors(answered) if is_dev else ()), *report.summary(answered), sep="\n\n", flush=True)
    if arguments.curve is not None:
        curve = {f"{threshold:g}": answers_of(run_at(threshold)) for threshold in arguments.curve or _THRESHOLDS}
        print(f"\n{report.rates_table('Confidence', curve)}", flush=True)
    if not arguments.mutations:
        return 0
    flown = [pair for pair in answered if pair[1].decision is Decision.SAT and pair[1].judgement is Judgement.RIGHT]
    mutants = list(try_mutants(flown, worlds, run.answer))
    print(f"\n{report.mutation_table(mutants)}")
    silent = [mutant.mission for mutant in mutants if mutant.effect == "silent"]
    for mission in silent if is_dev else ():
        print(f"{mission.id}, silent: {mission.instruction!r}")
    return int(bool(silent))


def main(argv: list[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    if arguments.limit is not None and arguments.limit < 1:
        parser.error("--limit is at least 1")
    if arguments.curve is not None and arguments.agent != "vera":
        parser.error("--curve varies VERA's confidence threshold, so it needs --agent vera")
    if not all(0 <= threshold <= 1 for threshold in arguments.curve or ()):
        parser.error("a confidence threshold is from 0 to 1")
    try:
        return _run(arguments)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    raise SystemExit(main())
