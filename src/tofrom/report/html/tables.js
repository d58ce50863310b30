// Sorts the profile's tables.
function sort(heading) {
  const body = heading.closest("table").tBodies[0], column = heading.cellIndex;
  if (!body.rows.length) return;
  const isNumber = "value" in body.rows[0].cells[column].dataset;
  const usual = isNumber ? "descending" : "ascending", other = isNumber ? "ascending" : "descending";
  const order = heading.getAttribute("aria-sort") === usual ? other : usual;
  const compare = (a, b) => isNumber ? a.dataset.value - b.dataset.value
    : a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  all("th", heading.parentNode).forEach(each => each.removeAttribute("aria-sort"));
  heading.setAttribute("aria-sort", order);
  const sign = order === "ascending" ? 1 : -1;
  body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
}

for (const heading of all(".totals thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => sort(heading));
}
