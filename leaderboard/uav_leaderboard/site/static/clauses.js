// The verifier's verdict on each clause, the broken ones first.
"use strict";

const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(Math.abs(value) < 10 ? 2 : 1)}`;

function drawClauses(clauses, horizon) {
  const charts = [];
  const rows = clauses.toSorted((a, b) => a.passed - b.passed).map((clause) => {
    const chart = clause.curves?.flat().length && drawCurves(clause.curves, horizon);
    if (chart) charts.push(chart);
    const source = clause.standing ? "standing rule" : clause.said.map((words) => `“${words}”`).join(" … ");
    const facts = [
      clause.margin !== null && `margin ${signed(clause.margin)} ${clause.unit ?? ""}`,
      clause.slack !== null && `${signed(clause.slack)} s to spare`,
    ];
    return html(
      "div",
      { class: `clause${clause.passed ? "" : " broken"}${clause.invariant ? "" : " goal"}` },
      html("div", { title: clause.formula }, clause.meaning || html("code", {}, clause.formula), " ", html("small", {}, source)),
      html("div", {}, html("b", {}, clause.passed ? "kept" : "broken"), facts.filter(Boolean).map((fact) => ` · ${fact}`), chart?.node),
    );
  });
  const guide = "Curves are margins over time, shaded below 0. A limit stays above 0; a goal has a curve for each place, above 0 while there.";
  return { node: html("div", {}, rows, charts.length && hint(guide)), seek: (t) => charts.forEach((chart) => chart.seek(t)) };
}
