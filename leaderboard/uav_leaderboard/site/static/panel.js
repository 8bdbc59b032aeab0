// One method's answer to one mission.
"use strict";

const inWords = (name) => name.toLowerCase().replaceAll("_", " ").replace(/\b(stl|ltl|unsat|sat)\b/g, (word) => word.toUpperCase());
const chip = (text, kind = "") => html("span", { class: `chip ${kind}` }, text);
const outcomeChip = (failure) => (failure ? chip(inWords(failure), "bad") : chip("solved", "good"));
const folded = (title, text) => text && html("details", {}, html("summary", {}, title), html("pre", {}, text));
const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value) < 0.01 ? Math.abs(value).toPrecision(1) : Math.abs(value).toFixed(2)}`;
const KEY = { flight: "flight", reference: "reference", violation: "violation", goal: "goal", avoid: "to avoid", "no-fly": "no-fly", solid: "solid" };

function drawPanel(mission, answer, horizon) {
  const map = drawMap(mission, answer);
  const profile = (answer.flight || mission.gold.flight) && drawProfile(mission, answer, horizon);
  const clauses = (answer.clauses ?? []).toSorted((a, b) => a.passed - b.passed);
  const curves = clauses.map((clause) => drawCurves(clause, horizon));
  const pictures = [
    html("h3", {}, `From above, ${mission.map.size.join(" × ")} m`),
    map.node,
    html("p", { class: "key" }, Object.entries(KEY).map(([kind, label]) => html("span", { class: kind }, label))),
    mission.map.attribution && html("p", { class: "hint" }, mission.map.attribution),
    ...(profile ? [html("h3", {}, "Altitude, and the roofs beneath"), profile.node] : []),
  ];
  const node = html(
    "section",
    { class: "card panel" },
    html(
      "div",
      {},
      html("header", {}, html("h2", {}, answer.title), answer.decision && chip(`says ${inWords(answer.decision)}`), outcomeChip(answer.failure)),
      answer.reason && html("p", { class: "reason" }, answer.reason),
      answer.message && html("p", { class: "message" }, answer.message),
    ),
    html(
      "div",
      { class: "columns" },
      html("div", {}, pictures),
      html("div", {}, readings(mission.gold, answer), margins(clauses, curves), rounds(mission.gold, answer, map)),
    ),
  );
  const drawings = [map, profile, ...curves].filter(Boolean);
  return { node, seek: (t) => drawings.forEach((drawing) => drawing.seek(t)) };
}

/** A reading's lines, marking those that the other reading lacks. */
function lineList(lines, other) {
  return html("ul", {}, lines.map((line) => html("li", other && !other.includes(line) ? { class: "differs" } : {}, line)));
}

function ownReading(reading, gold) {
  if (reading.lines) return [lineList(reading.lines, gold.lines)];
  return reading.unreadable ? [html("p", { class: "hint" }, reading.unreadable), html("pre", {}, reading.raw)] : [];
}

function readings(gold, answer) {
  const own = ownReading(answer, gold);
  return [
    html(
      "div",
      { class: "readings" },
      html("div", {}, html("h3", {}, "Gold TaskIR"), lineList(gold.lines, answer.lines), folded("STL", gold.stl)),
      html(
        "div",
        {},
        html("h3", {}, "Predicted TaskIR"),
        own.length ? own : html("p", { class: "hint" }, "None given."),
        folded("STL", answer.stl),
        folded("LTL", answer.ltl),
      ),
    ),
  ];
}

function margins(clauses, curves) {
  if (!clauses.length) return [];
  const rows = clauses.map((clause, index) => {
    const facts = [
      !clause.passed && "broken",
      clause.rule && `standing rule: ${inWords(clause.rule)}`,
      clause.margin !== null && `margin ${signed(clause.margin)} ${clause.unit ?? ""}`,
      clause.slack !== null && `${signed(clause.slack)} s to spare`,
    ];
    const words = html("div", {}, html("code", {}, clause.text), html("small", {}, facts.filter(Boolean).join(" · ")));
    return html("div", { class: `clause${clause.passed ? "" : " broken"}${clause.invariant ? "" : " goal"}` }, words, curves[index].node);
  });
  const hint = "Shaded is below 0. A limit must stay above it; a goal has a curve for each place, above 0 while there.";
  return [html("h3", {}, "Margins over time, against the gold"), html("p", { class: "hint" }, hint), ...rows];
}

function rounds(gold, answer, map) {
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
      round.clause && html("pre", {}, round.clause),
      round.hint && html("p", { class: "reason" }, round.hint),
      round.flight && showOnMap(round),
      ownReading(round, gold),
      folded("Prompt", round.prompt), folded("Output", round.output), folded("STL", round.stl), folded("LTL", round.ltl),
    );
  });
  return [html("h3", {}, "Rounds, as the method logged them"), ...rows];
}
