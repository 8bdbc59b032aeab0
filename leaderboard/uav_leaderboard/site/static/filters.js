// The menus. Each takes its value from the address, and a value that the site lacks is an error, never a guess.
"use strict";

const address = () => new URLSearchParams(location.hash.slice(1));

class UnknownAddress extends Error {
  /** `fields` are what to drop from the address to see something. */
  constructor(message, ...fields) {
    super(message);
    this.fields = fields;
  }
}

/** Fill a menu with [value, label] pairs, and return the address's value or, if it has none, the first. */
function choose(id, options) {
  const [menu, wanted] = [byId(id), address().get(id) ?? options[0][0]];
  menu.replaceChildren(...options.map(([value, label]) => html("option", { value }, label)));
  menu.value = wanted;
  if (options.some(([value]) => value === wanted)) return wanted;
  const what = id === "b" ? "method" : menu.parentNode.firstChild.textContent.trim().toLowerCase();
  throw new UnknownAddress(`This address asks for “${wanted}” as its ${what}, which this site does not have.`, id);
}

/** A menu of what occurs in `values`, with counts. What only occurs in `elsewhere` is still a fair choice. */
function chooseAmong(id, values, elsewhere = [], label = inWords) {
  const counts = new Map(elsewhere.filter(Boolean).map((value) => [String(value), 0]));
  for (const value of values.filter(Boolean).map(String)) counts.set(value, (counts.get(value) ?? 0) + 1);
  const options = [...counts].sort(([a], [b]) => a.localeCompare(b)).map(([value, count]) => [value, `${label(value)} (${count})`]);
  byId(id).disabled = !options.length;
  return choose(id, [["", "All"], ...options]);
}

/** The runs chosen, and the numbers of the tasks that pass every filter. The filters on answers go by the first run. */
function applyFilters({ tasks, runs, measures }) {
  const names = runs.map((run) => [run.name, run.title]);
  const chosen = [choose("a", names), choose("b", [["", "Nothing"], ...names])].filter(Boolean).map((name) => runs.find((run) => run.name === name));
  const [first, second] = chosen;
  const outcomes = {
    "": ["All", () => true],
    false_safe: ["Falsely called safe", (at) => first.terms.fsr[at]],
    failed: ["Any failure", (at) => first.failures[at]],
    solved: ["Solved", (at) => !first.failures[at]],
    ...(second && { differ: ["Only one solves it", (at) => !first.failures[at] !== !second.failures[at]] }),
  };
  const tests = [outcomes[choose("outcome", Object.entries(outcomes).map(([value, [label]]) => [value, label]))][1]];
  for (const [id, field] of [["failure", "failures"], ["decision", "decisions"]]) {
    const value = chooseAmong(id, first[field], runs.flatMap((run) => run[field]));
    if (value) tests.push((at) => first[field][at] === value);
  }
  for (const [id, field, label] of [["label", "label"], ["grade", "grade", (grade) => `Grade ${grade}`], ["type", "type"], ["tag", "tags"]]) {
    const value = chooseAmong(id, tasks.flatMap((task) => task[field]), [], label);
    if (value) tests.push((at) => [tasks[at][field]].flat().map(String).includes(value));
  }
  const measure = choose("measure", [["", "Any figure"], ...Object.entries(measures).map(([key, { title }]) => [key, title])]);
  if (measure) tests.push((at) => chosen.every((run) => run.terms[measure][at] !== null));
  const words = address().get("words") ?? "";
  if (document.activeElement !== byId("words")) byId("words").value = words;
  tests.push((at) => words.toLowerCase().split(/\s+/).every((word) => `${tasks[at].id} ${tasks[at].text}`.toLowerCase().includes(word)));

  const matches = [...tasks.keys()].filter((at) => tests.every((test) => test(at)));
  if (measure) {
    const [terms, others] = chosen.map((run) => run.terms[measure]);
    const badness = (at) => (others ? Math.abs(terms[at] - others[at]) : measures[measure].better === "HIGHER" ? -terms[at] : +terms[at]);
    matches.sort((a, b) => badness(b) - badness(a));
  }
  return { chosen, matches, measure };
}
