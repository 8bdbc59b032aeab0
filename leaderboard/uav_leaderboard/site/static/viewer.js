// The viewer's state: filters, the task and the time. It lives in the address, so any view can be shared.
"use strict";

const FIELDS = [...byId("filters").querySelectorAll("select, input")].map((field) => field.id);
const clock = makeClock((t) => change({ t: t.toFixed(1) }, true));
let [latestRender, listed, shown] = [0, "", null];

/** Without a value, a field is dropped. `quietly` leaves no entry in the history. */
function change(fields, quietly = false) {
  const state = address();
  for (const [name, value] of Object.entries(fields)) {
    if (value) state.set(name, value);
    else state.delete(name);
  }
  history[quietly ? "replaceState" : "pushState"](null, "", `#${state}`);
}

function filterChanged(id) {
  const { value } = byId(id);
  // Another board has other methods and tasks. Another method may keep the task, if that passes the filters.
  const dropped = id === "board" ? [...address().keys()] : ["task", "t"];
  const orphaned = id === "b" && !value && address().get("outcome") === "differ" ? ["outcome"] : [];
  const earlier = address().get("task");
  change({ ...Object.fromEntries([...dropped, ...orphaned].map((name) => [name, ""])), [id]: value }, id === "words");
  refresh(earlier);
}

function termChip({ title, unit }, term) {
  const value = typeof term === "boolean" ? (term ? "yes" : "no") : `${+(term * (unit === "%" ? 100 : 1)).toFixed(2)} ${unit}`;
  return chip(`${title}: ${value}`);
}

/** The list is one tab stop; the arrow keys move within it. */
function showList(board, index, { chosen, matches, measure }, current) {
  const list = byId("tasks");
  if (listed !== (listed = `${board}/${chosen.map((run) => run.name)}/${measure}/${matches}`)) {
    const chips = (at) => chosen.map((run) => [outcomeChip(run.failures[at]), measure && termChip(index.measures[measure], run.terms[measure][at])]);
    const item = (at) => html("div", { role: "option", id: `task-${at}`, "data-id": index.tasks[at].id }, html("span", { class: "text" }, index.tasks[at].text), chips(at));
    list.replaceChildren(...matches.map(item));
  }
  list.hidden = !matches.length;
  const order = measure ? (chosen.length > 1 ? ", the widest gap first" : ", the worst first") : "";
  byId("count").textContent = `${matches.length} of ${index.tasks.length} missions${order}`;
  list.querySelector("[aria-selected]")?.removeAttribute("aria-selected");
  list.removeAttribute("aria-activedescendant");
  const option = byId(`task-${current}`);
  if (!option) return;
  option.setAttribute("aria-selected", "true");
  list.setAttribute("aria-activedescendant", option.id);
  list.scrollTop = Math.min(Math.max(list.scrollTop, option.offsetTop + option.offsetHeight - list.clientHeight), option.offsetTop);
}

function drawMission(mission) {
  const { task, gold, map, answers } = mission;
  const changes = map.entities.flatMap((entity) => [...(entity.active ?? []), endOf(entity.track)]);
  const horizon = Math.max(...[gold, ...answers].map((each) => endOf(each.flight))) || gold.start.endurance_s || Math.max(60, most(changes));
  const label = `gold: ${inWords(task.label)}${gold.defect ? `, ${inWords(gold.defect)}` : ""}`;
  const kinds = [task.grade && `grade ${task.grade}`, task.type].filter(Boolean).map((kind) => chip(inWords(kind)));
  byId("about").replaceChildren(task.id, chip(label, "good"), ...kinds, html("span", {}, task.tags.map(inWords).join(" · ")));
  byId("instruction").textContent = task.text;
  const panels = answers.map((answer) => drawPanel(mission, answer, horizon));
  byId("panels").replaceChildren(...panels.map((panel) => panel.node));
  return { panels, horizon, firstBreach: answers.flatMap(breaches)[0]?.[0] ?? 0 };
}

function checkAddress() {
  const stray = [...address().keys()].find((name) => ![...FIELDS, "task", "t"].includes(name));
  if (stray !== undefined) throw new UnknownAddress(`This address has “${stray}” in it, which the viewer does not know.`, stray);
  if (!(Number(address().get("t")) >= 0)) throw new UnknownAddress(`This address's time, “${address().get("t")}”, is no number of seconds.`, "t");
}

/** `preferred` is the task to stay on, if the address names none and it passes the filters. */
async function render(turn, preferred) {
  const boards = await load("boards");
  checkAddress();
  const board = choose("board", boards.map(({ slug, title }) => [slug, title]));
  const index = await load(`${board}/index`);
  if (turn !== latestRender) return;
  const filtered = applyFilters(index);
  const { chosen, matches } = filtered;
  const wanted = address().get("task");
  const numberOf = (id) => index.tasks.findIndex((task) => task.id === id);
  const current = wanted === null ? [numberOf(preferred), matches[0]].find((at) => matches.includes(at)) : numberOf(wanted);
  showList(board, index, filtered, current);
  if (current === -1) throw new UnknownAddress(`This address asks for the task “${wanted}”, which this board does not have.`, "task", "t");
  // Defaults are written out, so that the address still means this view when the site has more runs.
  change({ board, a: chosen[0].name, task: index.tasks[current]?.id }, true);
  const mission = current === undefined ? null : await loadMission(board, index, current, chosen);
  if (turn !== latestRender) return;
  byId("mission").hidden = !mission;
  if (!mission) return;
  const key = `${board}/${chosen.map((run) => run.name)}/${current}`;
  if (shown?.key !== key) shown = { key, ...drawMission(mission) };
  clock.show(shown.panels, shown.horizon, Number(address().get("t") ?? shown.firstBreach));
}

function showProblem(error) {
  const [state, isAddress] = [address(), error instanceof UnknownAddress];
  for (const field of error.fields?.includes("board") ? [...state.keys()] : (error.fields ?? [])) state.delete(field);
  byId("problem").firstElementChild.textContent = error.message;
  Object.assign(byId("way-out"), { hidden: !isAddress, href: `#${state}` });
  [byId("retry").hidden, byId("mission").hidden, byId("problem").hidden] = [isAddress, true, false];
}

async function refresh(preferred) {
  const turn = ++latestRender;
  [byId("loading").hidden, byId("problem").hidden] = [false, true];
  await render(turn, preferred).catch((error) => turn === latestRender && showProblem(error));
  if (turn === latestRender) byId("loading").hidden = true;
}

function pick(option, quietly) {
  if (!option) return;
  change({ task: option.dataset.id, t: "" }, quietly);
  refresh();
}

byId("tasks").addEventListener("click", (event) => pick(event.target.closest("[role=option]")));
byId("tasks").addEventListener("keydown", (event) => {
  const options = [...byId("tasks").children];
  const now = options.findIndex((option) => option.dataset.id === address().get("task"));
  const next = { ArrowDown: now + 1, ArrowUp: now - 1, PageDown: now + 10, PageUp: now - 10, Home: 0, End: Infinity }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  pick(options[Math.min(Math.max(next, 0), options.length - 1)], true);
});
for (const id of FIELDS) byId(id).addEventListener("input", () => filterChanged(id));
byId("retry").addEventListener("click", () => refresh());
addEventListener("hashchange", () => refresh());
byId("choices").open = !matchMedia("(max-width: 860px)").matches;
refresh();
