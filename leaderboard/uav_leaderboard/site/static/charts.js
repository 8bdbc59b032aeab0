// Charts over time: the flight's height, and a clause's margin.
"use strict";

const PROFILE_SAMPLES = 600;

function withCursor(node, x, top, bottom) {
  const cursor = node.appendChild(svg("line", { class: "cursor", y1: top, y2: bottom }));
  return { node, seek: (t) => build(cursor, { x1: x(t), x2: x(t) }) };
}

/** The ceiling and the mission's heights count from the ground, so on a hill they rise with it. */
function drawProfile({ map, gold }, answer, horizon) {
  const [left, right, top, bottom] = [46, 426, 8, 138];
  const flown = answer.flight ?? gold.flight;
  const samples = Array.from({ length: PROFILE_SAMPLES + 1 }, (_, step) => at(flown, (endOf(flown) * step) / PROFILE_SAMPLES));
  const beneath = surfacesAlong(map, samples);
  const grounds = beneath.map((each) => each.ground);
  const lowest = Math.min(Math.max(0, least(grounds) - 10), least(flown.map((point) => point[3])));
  const highest = lowest + 1.1 * (Math.max(most(grounds) + map.ceiling, most(flown.map((point) => point[3]))) - lowest);
  const x = (t) => left + ((right - left) * t) / horizon;
  const y = (z) => Math.max(0, bottom - ((bottom - top) * (z - lowest)) / (highest - lowest));
  const along = (height) => samples.map(([t], index) => `${x(t).toFixed(1)},${y(height(beneath[index])).toFixed(1)}`).join(" ");
  const mass = (kind, height) => svg("polygon", { class: kind, points: `${left},${bottom} ${along(height)} ${x(endOf(flown))},${bottom}` });
  const level = (above, kind, text, isLeft) => [
    svg("polyline", { class: kind, points: along((each) => each.ground + above) }),
    svg("text", { x: isLeft ? left + 3 : x(endOf(flown)), y: y(grounds.at(isLeft ? 0 : -1) + above) - 3, "text-anchor": isLeft ? "start" : "end" }, text),
  ];
  const line = (flight, kind) => flight && svg("polyline", { class: `route ${kind}`, points: flight.map((p) => `${x(p[0])},${y(p[3])}`).join(" ") });
  const node = svg(
    "svg",
    { class: "profile", viewBox: "0 0 440 158", role: "img", "aria-label": "Height over time, against the ground and the roofs beneath" },
    mass("roofs", (each) => each.roof), mass("hills", (each) => each.ground),
    svg("line", { class: "axis", x1: left, x2: right, y1: bottom, y2: bottom }),
    level(map.ceiling, "limit ceiling", "ceiling", true), gold.limits.map((z) => level(z, "limit", `${+z.toFixed(1)} m`)),
    ticks(lowest, highest, 5).map((z) => svg("text", { x: left - 5, y: y(z) + 4, "text-anchor": "end" }, `${z} m`)),
    ticks(0, horizon, 7).map((t) => svg("text", { x: x(t), y: bottom + 15, "text-anchor": "middle" }, `${t} s`)),
    // The reference flew over other ground.
    !(map.terrain && answer.flight) && line(gold.flight, "reference"), line(answer.flight, "flight"),
    breaches(answer).map(([t, , , z]) => cross(x(t), y(z), 4)),
  );
  return withCursor(node, x, top, bottom);
}

/** The scale is asinh: linear near 0 and logarithmic beyond, so that a graze shows beside a wide berth. */
function drawCurves(curves, horizon) {
  const [width, height] = [200, 36];
  const values = curves.flat().flatMap((run) => run.filter((_, index) => index % 2));
  const [low, high] = [Math.min(least(values), -1), Math.max(most(values), 1)].map(Math.asinh);
  const x = (t) => (width * t) / horizon;
  const y = (value) => 2 + ((height - 4) * (high - Math.asinh(value))) / (high - low);
  const line = (run) => run.map((value, index) => (index % 2 ? y(value) : x(value))).join(" ");
  const node = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": "Margin over time" },
    svg("rect", { class: "below", y: y(0), width, height: height - y(0) }),
    curves.map((runs, index) => runs.map((run) => svg("polyline", { class: `curve n${index % 4}`, points: line(run) }))),
  );
  return withCursor(node, x, 0, height);
}
