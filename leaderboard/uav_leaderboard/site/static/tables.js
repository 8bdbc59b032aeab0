// Sorting and filtering. Rows never leave their group, so a control is never sorted in among the methods.
"use strict";

const dataRows = (body) => [...body.rows].filter((row) => !row.classList.contains("group"));

function sortBy(heading) {
  const table = heading.closest("table");
  const flipped = { ascending: "descending", descending: "ascending" }[heading.getAttribute("aria-sort")];
  const direction = flipped ?? heading.dataset.first;
  table.querySelector("[aria-sort]")?.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", direction);
  const valueOf = (row) => row.cells[heading.cellIndex].dataset.value;
  const order = (one, other) => {
    const [a, b] = [valueOf(one), valueOf(other)];
    if (a === "" || b === "") return (a === "") - (b === ""); // N/A goes last either way
    return (heading.dataset.kind === "number" ? a - b : a.localeCompare(b)) * (direction === "ascending" ? 1 : -1);
  };
  for (const body of table.tBodies) body.append(...dataRows(body).sort(order));
}

function filterBy(text) {
  const words = text.toLowerCase().split(/\s+/);
  for (const body of document.querySelectorAll(".results:not(.criteria) tbody")) {
    for (const row of dataRows(body)) {
      const label = row.querySelector(".label").textContent.toLowerCase();
      row.hidden = !words.every((word) => label.includes(word));
    }
    body.hidden = dataRows(body).every((row) => row.hidden);
  }
}

for (const heading of document.querySelectorAll(".results thead th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.getElementById("filter").addEventListener("input", (event) => filterBy(event.target.value));
