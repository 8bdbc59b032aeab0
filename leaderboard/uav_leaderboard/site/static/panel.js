// One method's answer to one mission.
"use strict";

const MOST_VIOLATIONS = 4;
const outcomeChip = (failure) => (failure ? chip(inWords(failure), "bad") : chip("solved", "good"));
const heading = (text) => html("h3", {}, text);

/** What went wrong: first in the flight, then in the evaluator's words, unless those only repeat it as a formula. */
function cause(answer) {
  const violations = (answer.violations ?? []).map((violation) => violation.text).filter(Boolean);
  const repeats = violations.length && ["ltl_violation", "stl_violation", "invalid_trajectory"].includes(answer.failure);
  const lines = [...violations.slice(0, MOST_VIOLATIONS), !repeats && answer.reason, answer.difference].filter(Boolean);
  return lines.length && html("div", { class: "cause" }, lines.map((line) => html("p", {}, line[0].toUpperCase() + line.slice(1))));
}

function drawPanel(mission, answer, horizon) {
  const map = drawMap(mission, answer, horizon, mission.answers.map((each) => each.flight));
  const profile = (answer.flight || mission.gold.flight) && drawProfile(mission, answer, horizon);
  const clauses = answer.clauses?.length && drawClauses(answer.clauses, horizon);
  const verdicts = [
    answer.decision && chip(`says ${inWords(answer.decision)}`),
    answer.decision === "SAT" && answer.failure && chip("falsely called safe", "bad"),
    outcomeChip(answer.failure),
  ];
  const node = html(
    "section",
    { class: "card panel" },
    html("div", {}, html("header", {}, html("h2", {}, answer.title), verdicts), cause(answer), answer.message && html("p", { class: "message" }, answer.message)),
    html(
      "div",
      { class: "columns" },
      html("div", {}, heading("From above, north up"), map.node, profile && [heading("Height, over the ground and roofs"), profile.node]),
      html(
        "div",
        {},
        heading("What the instruction means"), drawReadings(mission.gold, answer),
        folded("Gold STL", mission.gold.stl), folded("The method's STL", answer.stl), folded("The method's LTL", answer.ltl),
        clauses && [heading("The flight against the gold"), clauses.node],
        rounds(mission, answer, map),
      ),
    ),
  );
  const drawings = [map, profile, clauses].filter(Boolean);
  return { node, seek: (t) => drawings.forEach((drawing) => drawing.seek(t)) };
}

function rounds({ task, gold }, answer, map) {
  if (!answer.rounds?.length) return [];
  const buttons = [];
  const showOnMap = (round) => {
    const button = html("button", { type: "button", "aria-pressed": false }, "Show this flight on the map");
    button.addEventListener("click", () => {
      const show = button.getAttribute("aria-pressed") !== "true";
      for (const other of buttons) other.setAttribute("aria-pressed", show && other === button);
      map.overlay(show ? round : null);
    });
    buttons.push(button);
    return button;
  };
  const rows = answer.rounds.map((round) => {
    const verdict = "passed" in round && (round.passed ? chip("passed", "good") : chip(inWords(round.stage ?? "failed"), "bad"));
    return html(
      "details",
      { class: "round" },
      html("summary", {}, `${round.number}. ${inWords(round.source)} `, verdict),
      verbatim(round.clause),
      round.violations?.map((violation) => violation.text && html("p", {}, violation.text)),
      round.flight && showOnMap(round),
      (round.sentences || round.unreadable) && drawReadings(gold, round),
      round.prompt && placeholderKey(round.prompt, task.text),
      folded("Prompt", round.prompt), folded("Output", round.output), folded("STL", round.stl), folded("LTL", round.ltl),
    );
  });
  return [heading("Rounds, as the method logged them"), ...rows];
}
