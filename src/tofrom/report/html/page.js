// Filters, groups and sorts what the page already shows. Users' text is only read or set as text.
"use strict";
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.getElementById("filters");
const findings = all(".finding");
findings.forEach((finding, position) => { finding.position = position; });

function group(list, field) {
  all("h3", list).forEach(heading => heading.remove());
  const key = finding => field ? finding.dataset[field] : "";
  const members = all(".finding", list);
  members.sort((a, b) => key(a).localeCompare(key(b), "en", { numeric: true }) || a.position - b.position);
  let last = null;
  for (const finding of members) {
    if (field && !finding.hidden && key(finding) !== last) {
      last = key(finding);
      list.appendChild(document.createElement("h3")).textContent = last || "(none)";
    }
    list.appendChild(finding);
  }
}

function update() {
  const { words, file, variable, kind, by } = form.elements;
  for (const finding of findings) {
    const isOther = [file, variable, kind].some(
      choice => choice.value && finding.dataset[choice.name] !== choice.value);
    const text = finding.firstElementChild.textContent.toLowerCase();
    finding.hidden = isOther || !text.includes(words.value.toLowerCase());
  }
  all(".findings").forEach(list => group(list, by.value));
  const shown = findings.filter(finding => !finding.hidden).length;
  form.elements.count.value = `${shown} of ${findings.length} shown`;
}

function follow(event) {
  const link = event.target.closest("a[href^='#']");
  const target = link && document.getElementById(link.hash.slice(1));
  if (!target) return;
  if (form && target.matches(".finding")) {
    form.reset();
    if (link.matches(".only")) form.elements.variable.value = target.dataset.variable;
    update();
  }
  if (target.matches("details")) target.open = true;
}

function sort(heading) {
  const body = heading.closest("table").tBodies[0], column = heading.cellIndex;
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

if (form) {
  form.hidden = false;
  form.addEventListener("input", update);
  form.addEventListener("submit", event => event.preventDefault());
  update();
}
document.addEventListener("click", follow);
for (const heading of all(".totals thead th")) {
  const button = document.createElement("button");
  button.append(...heading.childNodes);
  heading.append(button);
  button.addEventListener("click", () => sort(heading));
}
