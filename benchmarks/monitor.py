"""The STL monitor against sentil and RTAMT. Each has its formula parsed and its trace loaded beforehand."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy as np

from benchmarks.harness import Measurement, best_of
from uav_nl2stl.arrays import Floats
from uav_nl2stl.logic import parse
from uav_nl2stl.logic.monitor import robustness_signal
from uav_nl2stl.logic.trace import SAMPLES_PER_S, Signals

SAMPLES = 10_000
Monitor = Callable[[], Floats | list[float]]


def _signals(samples: int) -> dict[str, Floats]:
    rng = np.random.default_rng(0)
    return {name: np.sin(np.cumsum(rng.normal(0, 0.1, samples))) for name in "xyz"}


def _text(per_s: int, widen: int = 1) -> str:
    """Nested G, F and U, in words that all three monitors read."""
    short, long = (f"[0,{seconds * per_s * widen}]" for seconds in (2, 5))
    return f"always{long}((x > 0.5) or (eventually{long}((y > -0.5) until{short} (always{short}(z > 0)))))"


def _ours(signals: dict[str, Floats], widen: int = 1) -> Monitor:
    return partial(robustness_signal, parse(_text(1, widen)), Signals(signals))


def _sentil(signals: dict[str, Floats], widen: int = 1) -> Monitor:
    sentil = import_module("sentil")
    trace = sentil.Trace(np.arange(SAMPLES, dtype=float), signals)
    return partial(sentil.Formula.parse(_text(SAMPLES_PER_S, widen)).robustness_signal, trace)


def _rtamt(signals: dict[str, Floats]) -> Monitor:
    specification = import_module("rtamt").StlDiscreteTimeOfflineSpecification()
    for name in signals:
        specification.declare_var(name, "float")
    specification.spec = _text(SAMPLES_PER_S)
    specification.parse()
    data = {"time": list(range(SAMPLES))} | {name: values.tolist() for name, values in signals.items()}
    return lambda: [value for _, value in specification.evaluate(data)]


def run() -> Iterator[Measurement]:
    signals, name = _signals(SAMPLES), f"{SAMPLES:,} samples, nested G, F and U"
    ours_s, ours = best_of(_ours(signals), 200)
    for peer, prepare, target, repeats in (("sentil", _sentil, 2, 200), ("RTAMT", _rtamt, 300, 3)):
        if find_spec(peer.lower()) is None:
            print(f"| {name} | | {peer} | not run: it is not installed | | | |")
            continue
        peer_s, theirs = best_of(prepare(signals), repeats)
        yield Measurement(name, ours_s, peer, peer_s, np.allclose(ours, theirs, rtol=0, atol=1e-9), at_least=target)
    short_s = ours_s
    for copies in (10, 100):
        long_s, repeated = best_of(_ours({key: np.tile(values, copies) for key, values in signals.items()}), 20)
        same_start = np.array_equal(repeated[: SAMPLES // 2], ours[: SAMPLES // 2])
        yield Measurement(
            f"{SAMPLES * copies // 10:,} samples", short_s, "10 x the samples", long_s, same_start, at_most=12
        )
        short_s = long_s
    wide_s, wide = best_of(_ours(signals, widen=50), 200)
    agree = find_spec("sentil") is None or np.allclose(wide, _sentil(signals, widen=50)(), rtol=0, atol=1e-9)
    yield Measurement(f"{SAMPLES:,} samples", ours_s, "50 x the windows", wide_s, agree, at_most=1.5)
