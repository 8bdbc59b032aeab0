// The drawings of a mission page.
"use strict";

{
  const mission = JSON.parse(byId("mission").textContent);
  const { answer } = mission;
  const horizon = endOf(answer.flight) || 1;
  const sections = [
    ["above", "From above, north up", drawMap(mission, answer, horizon)],
    ["heights", "Height, over the ground and roofs", answer.flight && drawProfile(mission, answer, horizon)],
    ["clauses", "Each clause, and its margin", answer.clauses && drawClauses(answer.clauses, horizon)],
  ].filter(([, , drawing]) => drawing);
  for (const [id, title, drawing] of sections) byId(id).append(html("h2", {}, title), drawing.node);
  const drawings = sections.map(([, , drawing]) => drawing);
  if (answer.clauses) makeClock().show(drawings, horizon, breaches(answer)[0]?.[0] ?? 0);
  else drawings.forEach((drawing) => drawing.seek(0));
}
