// What lies beneath a flight: the ground, and the entities at a given time.
"use strict";

const RELIEF_PIXELS = 720;
const isSolid = (entity) => entity.kind === "building" || entity.kind === "obstacle";
const isActive = ({ active }, t) => !active || (active[0] <= t && t <= (active[1] ?? Infinity));
const offsetOf = (entity, t) => (entity.track ? at(entity.track, t).slice(1) : [0, 0]);
const endOf = (flight) => (flight ? flight.at(-1)[0] : 0);

/** The row of [[t, ...], ...] at time t: linear between rows, and at rest outside them. */
function at(rows, t) {
  const next = rows.findIndex((row) => row[0] > t);
  if (next <= 0) return rows.at(next);
  const [a, b] = [rows[next - 1], rows[next]];
  return a.map((value, axis) => value + ((b[axis] - value) * (t - a[0])) / (b[0] - a[0]));
}

function boundsOf(corners) {
  const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
  return [least(xs), least(ys), most(xs), most(ys)];
}

function contains(corners, x, y) {
  return corners.reduce((inside, [ax, ay], index) => {
    const [bx, by] = corners.at(index - 1);
    return inside !== (ay > y !== by > y && x < ax + ((bx - ax) * (y - ay)) / (by - ay));
  }, false);
}

/** Each cell is two plane triangles, as in the verifier. */
function groundAt({ terrain }, x, y) {
  if (!terrain) return 0;
  const { cell, corner, heights } = terrain;
  const [rows, columns] = [heights.length, heights[0].length];
  const east = Math.min(Math.max((x - corner[0]) / cell, 0), columns - 1);
  const north = Math.min(Math.max((y - corner[1]) / cell, 0), rows - 1);
  const i = Math.min(Math.floor(east), columns - 2);
  const j = Math.min(Math.floor(north), rows - 2);
  const u = east - i;
  const v = north - j;
  const middle = u >= v ? heights[j][i + 1] : heights[j + 1][i];
  return heights[j][i] + Math.max(u, v) * (middle - heights[j][i]) + Math.min(u, v) * (heights[j + 1][i + 1] - middle);
}

/** The ground, and the top of the tallest solid, at each of the points [t, x, y]. */
function surfacesAlong(map, points) {
  const solids = map.entities.filter(isSolid).map((solid) => [solid, ...boundsOf(solid.footprint)]);
  return points.map(([t, x, y]) => {
    const ground = groundAt(map, x, y);
    let roof = ground;
    for (const [solid, west, south, east, north] of solids) {
      if (!solid.track && (x < west || x > east || y < south || y > north)) continue;
      const [dx, dy] = offsetOf(solid, t);
      if (isActive(solid, t) && contains(solid.footprint, x - dx, y - dy)) roof = Math.max(roof, solid.z[1]);
    }
    return { ground, roof };
  });
}

/** The ground in a view as a picture, darker where it is higher, with contours. Null where it is level. */
function drawRelief(map, { west, south, width, depth }) {
  if (!map.terrain) return null;
  const metres = Math.max(width, depth) / RELIEF_PIXELS;
  const [columns, rows] = [width, depth].map((side) => Math.ceil(side / metres));
  const heights = Float32Array.from({ length: columns * rows }, (_, pixel) =>
    groundAt(map, west + (pixel % columns) * metres, south + depth - Math.floor(pixel / columns) * metres));
  const [low, high] = [least(heights), most(heights)];
  if (high - low < 1) return null;
  const [first, second] = ticks(low, high, 12);
  const step = +(second - first).toPrecision(3);
  const band = (pixel) => Math.floor(heights[pixel] / step);
  const image = new ImageData(columns, rows);
  heights.forEach((height, pixel) => {
    const edge = (pixel % columns && band(pixel) !== band(pixel - 1)) || (pixel >= columns && band(pixel) !== band(pixel - columns));
    image.data.set([140, 110, 60, edge ? 150 : (80 * (height - low)) / (high - low)], 4 * pixel);
  });
  const canvas = html("canvas", { width: columns, height: rows });
  canvas.getContext("2d").putImageData(image, 0, 0);
  const note = `Ground from ${low.toFixed(0)} to ${high.toFixed(0)} m, darker where higher, with contours ${step} m apart.`;
  return { href: canvas.toDataURL(), note };
}
