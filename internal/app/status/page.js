"use strict";

// A phone shows no tooltip, so a cell that is touched tells its story below the grid.
function tell(event) {
  const cell = event.target.closest("td[title]");
  if (!cell) return;
  document.querySelector("td.chosen")?.classList.remove("chosen");
  cell.classList.add("chosen");
  cell.closest("details").querySelector("output").textContent = cell.title;
}
document.addEventListener("click", tell);

const search = document.querySelector("input");
function narrow() {
  const words = search.value.toLowerCase().split(/\s+/);
  for (const section of document.querySelectorAll("section")) {
    for (const table of section.querySelectorAll("details")) {
      const line = table.querySelector("summary").textContent.toLowerCase();
      table.hidden = !words.every((word) => line.includes(word));
    }
    section.hidden = !section.querySelector("details:not([hidden])");
  }
  document.getElementById("none").hidden = Boolean(document.querySelector("section:not([hidden])"));
}
if (search) {
  search.hidden = false;
  search.addEventListener("input", narrow);
  // A link that ends in #alice opens the page on her tables.
  search.value = new URLSearchParams("q=" + location.hash.slice(1)).get("q");
  if (search.value) narrow();
}
