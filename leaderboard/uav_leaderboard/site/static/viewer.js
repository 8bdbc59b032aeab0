// The viewer's state: filters, the list of tasks and the clock. It lives in the address, so any view can be linked to.
"use strict";

const PLAYBACK_S = 10;
const FIELDS = ["board", "a", "b", "outcome", "type", "tag", "words"];
const byId = (id) => document.getElementById(id);
const address = () => new URLSearchParams(location.hash.slice(1));
let [panels, playing, latestRender, listed, shown] = [[], null, 0, "", ""];

function change(name, value) {
  const state = address();
  if (name === "board") for (const key of [...state.keys()]) state.delete(key); // runs are numbered per board
  if (value) state.set(name, value);
  else state.delete(name);
  if (name === "words") location.replace(`#${state}`);
  else location.hash = state;
}

/** Fill a menu with [value, label] pairs, and return the value from the address if it is among them, else the first. */
function choose(id, options) {
  const wanted = address().get(id);
  byId(id).replaceChildren(...options.map(([value, label]) => html("option", { value }, label)));
  byId(id).value = options.some(([value]) => value === wanted) ? wanted : options[0][0];
  return byId(id).value;
}

function counted(values) {
  const counts = new Map();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  return [...counts].sort(([a], [b]) => a.localeCompare(b)).map(([value, count]) => [value, `${inWords(value)} (${count})`]);
}

function applyFilters(index) {
  const runs = index.runs.map((run, number) => [String(number), run.title]);
  const chosen = [choose("a", runs), choose("b", [["", "Nothing"], ...runs])].filter(Boolean).map(Number);
  const [first, second] = chosen.map((number) => index.runs[number].failures);
  const outcome = choose("outcome", [
    ["", "All"], ["failed", "Any failure"], ["solved", "Solved"],
    ...(second ? [["differ", "Only one solves it"]] : []),
    ...counted(first.filter(Boolean)),
  ]);
  const type = choose("type", [["", "All"], ...counted(index.tasks.map((task) => task.type))]);
  const tag = choose("tag", [["", "All"], ...counted(index.tasks.flatMap((task) => task.tags))]);
  if (document.activeElement !== byId("words")) byId("words").value = address().get("words") ?? "";
  const words = (address().get("words") ?? "").toLowerCase().split(/\s+/);
  const hasOutcome = (number) =>
    ({ "": true, failed: !!first[number], solved: !first[number], differ: !first[number] !== !second?.[number] })[outcome] ??
    first[number] === outcome;
  const matches = [...index.tasks.keys()].filter((number) => {
    const task = index.tasks[number];
    const text = `${task.id} ${task.text}`.toLowerCase();
    return hasOutcome(number) && (!type || task.type === type) && (!tag || task.tags.includes(tag)) && words.every((word) => text.includes(word));
  });
  return { chosen, matches };
}

function showList(board, index, chosen, matches, current) {
  const list = byId("tasks");
  if (listed !== (listed = `${board}/${chosen}/${matches}`)) {
    const item = (number) => {
      const chips = chosen.map((run) => outcomeChip(index.runs[run].failures[number]));
      const task = index.tasks[number];
      return html("li", {}, html("button", { type: "button", "data-id": task.id }, html("span", { class: "text" }, task.text), chips));
    };
    list.replaceChildren(...matches.map(item));
  }
  byId("count").textContent = `${matches.length} of ${index.tasks.length} missions`;
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const button = list.children[matches.indexOf(current)]?.firstChild;
  button?.setAttribute("aria-current", "true");
  if (button && (button.offsetTop < list.scrollTop || button.offsetTop > list.scrollTop + list.clientHeight - 20)) {
    list.scrollTop = button.offsetTop;
  }
}

function showMission(mission) {
  const { task, gold, map, answers } = mission;
  const flights = [gold.flight, ...answers.map((answer) => answer.flight)];
  const changes = map.entities.flatMap((entity) => [...(entity.active ?? []), endOf(entity.track?.length && entity.track)]);
  const horizon = Math.max(...flights.map(endOf)) || gold.start.endurance_s || Math.max(60, ...changes);
  const label = `gold: ${inWords(task.label)}${gold.defect ? `, ${inWords(gold.defect)}` : ""}`;
  byId("about").replaceChildren(task.id, chip(label, "good"), ...[task.type, ...task.tags].map((tag) => chip(inWords(tag))));
  byId("instruction").textContent = task.text;
  panels = answers.map((answer) => drawPanel(mission, answer, horizon));
  byId("panels").replaceChildren(...panels.map((panel) => panel.node));
  byId("time").max = horizon;
  pause();
  seek(answers.find((answer) => answer.violation)?.violation[0] ?? 0);
}

function seek(t) {
  byId("time").value = t;
  byId("now").textContent = `${t.toFixed(1)} s`;
  for (const panel of panels) panel.seek(t);
}

function pause() {
  cancelAnimationFrame(playing);
  playing = null;
  byId("play").textContent = "Play";
}

function play() {
  const [horizon, now] = [Number(byId("time").max), byId("time").valueAsNumber];
  const [from, began] = [now > 0.999 * horizon ? 0 : now, performance.now()];
  const step = () => {
    const t = Math.min(horizon, from + ((performance.now() - began) / 1000) * (horizon / PLAYBACK_S));
    seek(t);
    if (t < horizon) playing = requestAnimationFrame(step);
    else pause();
  };
  byId("play").textContent = "Pause";
  step();
}

async function render() {
  const turn = ++latestRender;
  const boards = await load("boards");
  const board = choose("board", boards.map(({ slug, title }) => [slug, title]));
  const index = await load(`${board}/index`);
  if (turn !== latestRender) return;
  const { chosen, matches } = applyFilters(index);
  const wanted = address().get("task");
  const current = matches.find((number) => index.tasks[number].id === wanted) ?? matches[0];
  showList(board, index, chosen, matches, current);
  const mission = current === undefined ? null : await loadMission(board, index, current, chosen);
  if (turn !== latestRender) return;
  byId("mission").hidden = !mission;
  byId("problem").hidden = true;
  if (mission && shown !== (shown = `${board}/${chosen}/${current}`)) showMission(mission);
}

function refresh() {
  render().catch((error) => {
    byId("mission").hidden = true;
    Object.assign(byId("problem"), { hidden: false, textContent: error.message });
  });
}

for (const id of FIELDS) byId(id).addEventListener("input", () => change(id, byId(id).value));
byId("tasks").addEventListener("click", (event) => change("task", event.target.closest("button")?.dataset.id));
byId("play").addEventListener("click", () => (playing ? pause() : play()));
byId("time").addEventListener("input", () => {
  pause();
  seek(byId("time").valueAsNumber);
});
addEventListener("hashchange", refresh);
refresh();
