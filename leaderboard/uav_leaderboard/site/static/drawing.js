// The map, the altitude profile and the margin curves. Each drawing is {node, seek}: seek(t) moves it to time t.
"use strict";

// Strings become text nodes and nothing is ever parsed as HTML, so data stays text.
function build(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const isSolid = (entity) => entity.kind === "building" || entity.kind === "obstacle";
const isActive = ({ active }, t) => !active || (active[0] <= t && t <= (active[1] ?? Infinity));
const offsetOf = (entity, t) => (entity.track?.length ? at(entity.track, t).slice(1) : [0, 0]);
const endOf = (flight) => (flight ? flight.at(-1)[0] : 0);

/** The row of [[t, ...], ...] at time t: linear between rows, and at rest outside them. */
function at(rows, t) {
  const next = rows.findIndex((row) => row[0] > t);
  if (next <= 0) return rows.at(next);
  const [a, b] = [rows[next - 1], rows[next]];
  return a.map((value, axis) => value + ((b[axis] - value) * (t - a[0])) / (b[0] - a[0]));
}

function contains(corners, x, y) {
  return corners.reduce((inside, [ax, ay], index) => {
    const [bx, by] = corners.at(index - 1);
    return inside !== (ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay));
  }, false);
}

const cross = (x, y, size) =>
  svg("path", { class: "violation", d: `M${x - size},${y - size}l${2 * size},${2 * size}m0,${-2 * size}l${-2 * size},${2 * size}` });

function drawMap({ map, gold }, answer) {
  const [width, depth] = map.size;
  const unit = Math.max(width, depth) / 440;
  const points = (corners) => corners.map(([x, y]) => `${x},${depth - y}`).join(" ");
  const route = (flight, kind) => flight && svg("polyline", { class: `route ${kind}`, points: points(flight.map((p) => p.slice(1))) });
  const mark = (point) => point && cross(point[1], depth - point[2], 5 * unit);
  const [parts, berths] = [new Map(gold.parts), new Map(gold.berths)];
  const [shapes, marked, labels, changing] = [[], [], [], []];

  const layer = (entity) => (isSolid(entity) ? entity.z[1] : 1e9 + (entity.kind === "no_fly_zone"));
  for (const entity of [...map.entities].sort((a, b) => layer(a) - layer(b))) {
    const outline = points(entity.footprint);
    const kind = isSolid(entity) ? "solid" : entity.kind === "no_fly_zone" ? "no-fly" : "free";
    const hours = entity.active ? `, active ${entity.active[0]} s to ${entity.active[1] ?? "∞"} s` : "";
    const tip = `${[...entity.names, entity.id].join(" · ")}\n${entity.kind}, ${entity.z.join(" to ")} m${hours}`;
    const classes = [kind, entity.active && "timed", entity.track && "moving"].filter(Boolean).join(" ");
    const shape = svg("polygon", { class: classes, points: outline }, svg("title", {}, tip));
    if (kind === "solid") shape.setAttribute("fill-opacity", 0.18 + 0.7 * Math.min(entity.z[1] / map.rules.ceiling_m, 1));
    const [xs, ys] = [0, 1].map((axis) => entity.footprint.map((corner) => corner[axis]));
    const [x, y] = [xs, ys].map((values) => (Math.min(...values) + Math.max(...values)) / 2);
    const nodes = [shape];
    if (entity.track) shapes.push(route(entity.track.map(([t, dx, dy]) => [t, x + dx, y + dy]), "track"));
    shapes.push(shape);
    if (parts.has(entity.id)) {
      const name = entity.names[0] ?? entity.id;
      const half = 2.9 * unit * name.length;
      const spot = { x: Math.min(Math.max(x, half), width - half), y: Math.max(depth - Math.max(...ys) - 4 * unit, 12 * unit) };
      const overlaps = (other) => Math.abs(other.x - spot.x) < other.half + half && Math.abs(other.y - spot.y) < 11 * unit;
      if (labels.some(overlaps)) spot.y = depth - Math.min(...ys) + 12 * unit;
      const berth = berths.has(entity.id) && svg("polygon", { class: "berth", points: outline, "stroke-width": 2 * berths.get(entity.id) });
      marked.push(svg("g", {}, berth, svg("polygon", { class: `part ${parts.get(entity.id)}`, points: outline })));
      labels.push({ ...spot, half, node: svg("text", { ...spot, "font-size": 11 * unit }, name) });
      nodes.push(marked.at(-1), labels.at(-1).node);
    }
    if (entity.track || entity.active) changing.push({ entity, nodes });
  }

  const attempt = svg("g");
  const drones = [[gold.flight, "reference", 3.5], [answer.flight, "flight", 5]]
    .filter(([flight]) => flight)
    .map(([flight, kind, radius]) => ({ flight, node: svg("circle", { class: `drone ${kind}`, r: radius * unit }) }));
  const node = svg(
    "svg",
    { class: "map", viewBox: `0 0 ${width} ${depth}`, role: "img", "aria-label": "The map from above, north up" },
    svg("rect", { class: "ground", width, height: depth }), shapes, marked,
    route(gold.flight, "reference"), route(answer.flight, "flight"), attempt,
    svg("circle", { class: "start", cx: gold.start.x, cy: depth - gold.start.y, r: 6 * unit }),
    labels.map((label) => label.node), drones.map((drone) => drone.node), mark(answer.violation),
  );
  return {
    node,
    overlay: (round) => attempt.replaceChildren(...[route(round?.flight, "attempt"), mark(round?.violation)].filter(Boolean)),
    seek(t) {
      for (const { entity, nodes } of changing) {
        const [dx, dy] = offsetOf(entity, t);
        for (const part of nodes) part.setAttribute("transform", `translate(${dx} ${-dy})`);
        nodes[0].classList.toggle("inactive", !isActive(entity, t));
      }
      for (const drone of drones) build(drone.node, { cx: at(drone.flight, t)[1], cy: depth - at(drone.flight, t)[2] }, []);
    },
  };
}

function ticksUpTo(most, count) {
  const power = 10 ** Math.floor(Math.log10(most / count));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= most / count);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, index) => +(index * step).toPrecision(6));
}

function withCursor(node, x, top, bottom) {
  const cursor = node.appendChild(svg("line", { class: "cursor", y1: top, y2: bottom }));
  return { node, seek: (t) => build(cursor, { x1: x(t), x2: x(t) }, []) };
}

function drawProfile({ map, gold }, answer, horizon) {
  const [left, right, top, bottom] = [40, 428, 6, 110];
  const highest = 1.08 * Math.max(map.rules.ceiling_m, ...(answer.flight ?? []).map((point) => point[3]));
  const x = (t) => left + ((right - left) * t) / horizon;
  const y = (z) => bottom - ((bottom - top) * z) / highest;
  const level = (z, kind) => svg("line", { class: kind, x1: left, x2: right, y1: y(z), y2: y(z) });
  const route = (flight, kind) => flight && svg("polyline", { class: `route ${kind}`, points: flight.map((p) => `${x(p[0])},${y(p[3])}`).join(" ") });

  const flown = answer.flight ?? gold.flight;
  const solids = map.entities.filter(isSolid);
  const roofs = Array.from({ length: 301 }, (_, step) => {
    const t = (endOf(flown) * step) / 300;
    const [, east, north] = at(flown, t);
    const beneath = solids.filter((solid) => {
      const [dx, dy] = offsetOf(solid, t);
      return isActive(solid, t) && contains(solid.footprint, east - dx, north - dy);
    });
    return `H${x(t)}V${y(Math.max(0, ...beneath.map((solid) => solid.z[1])))}`;
  });
  const node = svg(
    "svg",
    { class: "profile", viewBox: "0 0 440 128", role: "img", "aria-label": "Altitude over time" },
    svg("path", { class: "roofs", d: `M${left},${bottom}${roofs.join("")}V${bottom}Z` }),
    level(0, "axis"), level(map.rules.ceiling_m, "limit ceiling"), gold.limits.map((z) => level(z, "limit")),
    ticksUpTo(highest, 4).map((z) => svg("text", { x: left - 5, y: y(z) + 4, "text-anchor": "end" }, `${z} m`)),
    ticksUpTo(horizon, 7).map((t) => svg("text", { x: x(t), y: bottom + 14, "text-anchor": "middle" }, `${t} s`)),
    route(gold.flight, "reference"), route(answer.flight, "flight"),
    answer.violation && cross(x(answer.violation[0]), y(answer.violation[3]), 4),
  );
  return withCursor(node, x, top, bottom);
}

/** The scale is asinh: linear near 0 and logarithmic beyond, so that a graze shows beside a wide berth. */
function drawCurves(clause, horizon) {
  const [width, height] = [200, 36];
  const values = clause.curves.flatMap((curve) => curve.runs.flatMap((run) => run.filter((_, index) => index % 2)));
  const low = Math.asinh(values.reduce((least, value) => Math.min(least, value), -1));
  const high = Math.asinh(values.reduce((most, value) => Math.max(most, value), 1));
  const x = (t) => (width * t) / horizon;
  const y = (value) => 2 + ((height - 4) * (high - Math.asinh(value))) / (high - low);
  const line = (run) => run.map((value, index) => (index % 2 ? y(value) : x(value))).join(" ");
  const node = svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, preserveAspectRatio: "none", role: "img", "aria-label": "Margin over time" },
    svg("rect", { class: "below", y: y(0), width, height: height - y(0) }),
    clause.curves.flatMap((curve, index) =>
      curve.runs.map((run) => svg("polyline", { class: `curve n${index % 4}`, points: line(run) }, svg("title", {}, curve.state))),
    ),
  );
  return withCursor(node, x, 0, height);
}
