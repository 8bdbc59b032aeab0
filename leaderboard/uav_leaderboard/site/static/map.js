// The map from above. Like every drawing it is {node, seek}: seek(t) moves it to time t. North is -y on the screen.
"use strict";

const LARGEST_WHOLE_VIEW_M = 1100;
const MOST_NAMES = 28;
const KEY = {
  flight: "flight", reference: "reference flight", start: "start", violation: "first moment of a violation", goal: "goal",
  avoid: "to avoid", within: "stay within", condition: "sets a condition", candidate: "possible meaning",
  "no-fly": "no-fly", solid: "solid (darker is taller)", track: "obstacle's track",
};

const outline = (corners) => corners.map(([x, y]) => `${x},${-y}`).join(" ");
const route = (flight, kind) => flight && svg("polyline", { class: `route ${kind}`, points: outline(flight.map((p) => p.slice(1))) });
const cross = (x, y, size) =>
  svg("path", { class: "violation", d: `M${x - size},${y - size}l${2 * size},${2 * size}m0,${-2 * size}l${-2 * size},${2 * size}` });
const breaches = (verdict) => (verdict?.violations ?? []).filter((violation) => violation.at).map((violation) => violation.at);

/** The whole of a small map; of a large one, a square round the points. */
function viewOf(size, points) {
  if (Math.max(...size) <= LARGEST_WHOLE_VIEW_M) return { west: 0, south: 0, width: size[0], depth: size[1] };
  const [x0, y0, x1, y1] = boundsOf(points).map((value, index) => Math.min(Math.max(value, 0), size[index % 2]));
  const [width, depth] = size.map((side) => Math.min(side, Math.max(1.25 * (x1 - x0), 1.25 * (y1 - y0), 400)));
  const corner = (middle, side, whole) => Math.min(Math.max(middle - side / 2, 0), whole - side);
  return { west: corner((x0 + x1) / 2, width, size[0]), south: corner((y0 + y1) / 2, depth, size[1]), width, depth };
}

/** Puts names where they hide no other. A name that is `needed` is put down even if it must. */
function labeller({ west, south, width, depth }, unit) {
  const taken = [];
  return (name, [x0, y0, x1, y1], needed) => {
    const text = name.length > 30 ? `${name.slice(0, 29)}…` : name;
    const size = (needed ? 12.5 : 10) * unit;
    const half = 0.3 * size * text.length;
    const x = Math.min(Math.max((x0 + x1) / 2, west + half), west + width - half);
    const rows = needed ? [y1 + 0.7 * size, y0 - 1.4 * size, y1 + 1.9 * size] : [(y0 + y1) / 2 - 0.3 * size];
    const spots = rows.map((y) => ({ x, y: Math.min(Math.max(y, south + size / 3), south + depth - size), half }));
    const room = needed ? 1 : 1.8;
    const isFree = (spot) => !taken.some((other) => Math.abs(other.x - x) < other.half + half && Math.abs(other.y - spot.y) < room * size);
    const spot = spots.find(isFree) ?? (needed && spots[0]);
    if (!spot || (!needed && taken.length >= MOST_NAMES)) return null;
    taken.push(spot);
    return svg("text", { class: needed ? "name" : "landmark", x, y: -spot.y, "font-size": size }, text);
  };
}

function drawEntity(map, entity) {
  const kind = isSolid(entity) ? "solid" : entity.kind === "no_fly_zone" ? "no-fly" : "free";
  const hours = entity.active ? `, active ${entity.active[0]} s to ${entity.active[1] ?? "∞"} s` : "";
  const tip = `${[...entity.names, entity.id].join(" · ")}\n${inWords(entity.kind)}, ${entity.z.join(" to ")} m${hours}`;
  const classes = [kind, entity.active && "timed", entity.track && "moving"].filter(Boolean).join(" ");
  const shape = svg("polygon", { class: classes, points: outline(entity.footprint) }, svg("title", {}, tip));
  const height = entity.z[1] - groundAt(map, ...entity.footprint[0]);
  return kind === "solid" ? build(shape, { "fill-opacity": 0.18 + 0.7 * Math.min(height / map.ceiling, 1) }) : shape;
}

function drawPlace({ role, reach }, corners, unit) {
  const [x0, y0, x1, y1] = boundsOf(corners);
  const [cx, cy] = [(x0 + x1) / 2, -(y0 + y1) / 2];
  const isDot = Math.max(x1 - x0, y1 - y0) < 5 * unit;
  const shape = (kind, r, more) => (isDot ? svg("circle", { class: kind, cx, cy, r }) : svg("polygon", { class: kind, points: outline(corners), ...more }));
  return svg("g", {}, reach > 0 && shape(`berth ${role}`, reach, { "stroke-width": 2 * reach }), shape(`part ${role}`, 4.5 * unit));
}

function drawScale({ west, south, width }, unit) {
  const length = ticks(0, width, 8)[1];
  const [x, y] = [west + 10 * unit, -south - 8 * unit];
  return [svg("path", { class: "scale", d: `M${x},${y - 4 * unit}V${y}h${length}v${-4 * unit}` }),
    svg("text", { x: x + length / 2, y: y - 5 * unit, "font-size": 10 * unit }, `${length} m`)];
}

/** `others` are more flights that the view takes in, so that maps side by side show the same ground. */
function drawMap({ map, gold }, answer, horizon, others = []) {
  const entities = new Map(map.entities.map((entity) => [entity.id, entity]));
  const cornersOf = ({ place }) => (Array.isArray(place) ? [place] : entities.get(place)?.footprint);
  const places = gold.places.filter(cornersOf);
  const flown = [gold.flight, answer.flight, ...others].flatMap((flight) => flight ?? []).map((point) => point.slice(1, 3));
  const view = viewOf(map.size, [[gold.start.x, gold.start.y], ...flown, ...places.filter((each) => each.name).flatMap(cornersOf)]);
  const { west, south, width, depth } = view;
  const unit = Math.max(width, depth) / 440;
  const inView = ([x0, y0, x1, y1]) => x1 > west && x0 < west + width && y1 > south && y0 < south + depth;
  const layer = (entity) => (isSolid(entity) ? entity.z[1] : entity.kind === "no_fly_zone" ? 1e9 : -1e9);
  const shown = map.entities.filter((entity) => entity.track || inView(boundsOf(entity.footprint))).sort((a, b) => layer(a) - layer(b));
  const nodesOf = new Map(shown.map((entity) => [entity.id, [drawEntity(map, entity)]]));
  const shapes = [...nodesOf.values()].flat();
  const tracks = shown.filter((entity) => entity.track).map(({ track, footprint }) => {
    const [x0, y0, x1, y1] = boundsOf(footprint);
    return route(track.map(([t, dx, dy]) => [t, (x0 + x1) / 2 + dx, (y0 + y1) / 2 + dy]), "track");
  });

  const label = labeller(view, unit);
  const [marks, names] = [[], []];
  for (const place of places.filter((each) => inView(boundsOf(cornersOf(each))) || nodesOf.has(each.place)).reverse()) {
    marks.unshift(drawPlace(place, cornersOf(place), unit));
    names.push(place.name && label(place.name, boundsOf(cornersOf(place)), true));
    nodesOf.get(place.place)?.push(...[marks[0], names.at(-1)].filter(Boolean));
  }
  const named = new Set(places.filter((place) => place.name).map((place) => place.place));
  const path = answer.flight ? Array.from({ length: 41 }, (_, step) => at(answer.flight, (endOf(answer.flight) * step) / 40)) : [];
  const landmarks = shown.filter((entity) => entity.names.length && !entity.track && !named.has(entity.id)).map((entity) => {
    const [x0, y0, x1, y1] = boundsOf(entity.footprint);
    const [x, y] = [(x0 + x1) / 2, (y0 + y1) / 2];
    const away = Math.min(width, ...path.map((point) => Math.hypot(point[1] - x, point[2] - y)));
    const rank = entity.kind === "no_fly_zone" ? -1 : (away + 20 * unit) / Math.min(Math.sqrt((x1 - x0) * (y1 - y0)) + 1, 40 * unit);
    return { entity, rank, spot: [x, y, x, y], fits: inView([x, y, x, y]) && contains(entity.footprint, x, y) };
  });
  for (const { entity, spot } of landmarks.filter((each) => each.fits).sort((a, b) => a.rank - b.rank)) names.unshift(label(entity.names[0], spot, false));

  const times = answer.flight ? ticks(0, horizon, 7).filter((t) => t > 0 && t < endOf(answer.flight)) : [];
  const dots = times.map((t) => at(answer.flight, t)).map(([, x, y]) => svg("circle", { class: "tick", cx: x, cy: -y, r: 2.6 * unit }));
  const drones = [[gold.flight, "reference", 3.5], [answer.flight, "flight", 5]]
    .filter(([flight]) => flight)
    .map(([flight, kind, radius]) => ({ flight, node: svg("circle", { class: `drone ${kind}`, r: radius * unit }) }));
  const crosses = (verdict) => breaches(verdict).map(([, x, y]) => cross(x, -y, 5 * unit));
  const [attempt, relief, frame] = [svg("g"), drawRelief(map, view), { x: west, y: -south - depth, width, height: depth }];
  const picture = svg(
    "svg",
    { class: "map", viewBox: Object.values(frame).join(" "), role: "img", "aria-label": "The map from above, north up" },
    svg("rect", { class: "ground", ...frame }), relief && svg("image", { ...frame, href: relief.href, preserveAspectRatio: "none" }),
    shapes, tracks, marks, route(gold.flight, "reference"), route(answer.flight, "flight"), dots, attempt,
    svg("circle", { class: "start", cx: gold.start.x, cy: -gold.start.y, r: 6 * unit }),
    names, drawScale(view, unit), drones.map((drone) => drone.node), crosses(answer),
  );
  const key = Object.entries(KEY).filter(([kind]) => picture.querySelector(`.${kind}`)).map(([kind, text]) => html("span", { class: kind }, text));
  const notes = [times.length && "Dots on the flight stand at the times marked on the height chart.", relief?.note, map.attribution];
  return {
    node: html("div", {}, picture, html("p", { class: "key" }, key), hint(notes.filter(Boolean).join(" "))),
    overlay: (round) => attempt.replaceChildren(...[route(round?.flight, "attempt"), ...crosses(round)].filter(Boolean)),
    seek(t) {
      for (const entity of shown.filter((each) => each.track || each.active)) {
        const [[dx, dy], nodes] = [offsetOf(entity, t), nodesOf.get(entity.id)];
        for (const part of nodes) part.setAttribute("transform", `translate(${dx} ${-dy})`);
        nodes[0].classList.toggle("inactive", !isActive(entity, t));
      }
      for (const { flight, node } of drones) build(node, { cx: at(flight, t)[1], cy: -at(flight, t)[2] });
    },
  };
}
