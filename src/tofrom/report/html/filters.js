// Filters and groups the findings. Users' text is only read or set as text.
const all = (selector, root = document) => [...root.querySelectorAll(selector)];
const form = document.getElementById("filters");
const findings = all(".finding");
const controls = form ? [...form.elements].filter(each => each.name) : [];
const filters = controls.filter(each => each.name !== "by");
findings.forEach((finding, position) => { finding.position = position; });

// Each word must occur. A number must occur whole, so that "line 12" does not find line 120.
function patternsOf(query) {
  const words = query.toLowerCase().replaceAll("`", "").match(/\b(?:line|run)\s+\d+\b|\S+/g) ?? [];
  return words.map(word => {
    const literal = word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/, " ");
    return new RegExp((/^\d+$/.test(word) ? "\\b" : "") + literal + (/\b\d+$/.test(word) ? "\\b" : ""));
  });
}

function testOf({ name, value }) {
  if (name === "run") return finding => finding.dataset.run.split(" ").includes(value);
  if (name !== "words") return finding => finding.dataset[name] === value;
  const patterns = patternsOf(value);
  return finding => patterns.every(pattern => pattern.test(finding.dataset.words));
}

function group(list, field) {
  all(":scope > h3", list).forEach(heading => heading.remove());
  const key = finding => field ? finding.dataset[field] : "";
  const members = all(".finding", list);
  if (list.groupedBy !== field) {
    members.sort((a, b) => key(a).localeCompare(key(b), "en", { numeric: true }) || a.position - b.position);
    list.append(...members);
    list.groupedBy = field;
  }
  let last = null;
  for (const finding of members) {
    if (field && !finding.hidden && key(finding) !== last) {
      last = key(finding);
      finding.insertAdjacentElement("beforebegin", document.createElement("h3")).textContent = last || "(none)";
    }
  }
}

// Says, in the bar at the top or under a list's heading, how many findings the filters hide.
function tellHidden(notice, members, isNeeded) {
  const hidden = members.filter(finding => finding.hidden).length;
  notice.hidden = !isNeeded && !hidden;
  notice.querySelector("output").value = `${members.length - hidden} of ${members.length} shown, ${hidden} hidden by filters`;
}

function applyFilters() {
  if (!form) return;
  const active = filters.filter(each => each.value.trim());
  const tests = active.map(testOf);
  findings.forEach(finding => { finding.hidden = !tests.every(test => test(finding)); });
  for (const list of all(".findings")) {
    group(list, form.elements.by.value);
    tellHidden(list.previousElementSibling, all(".finding", list), false);
  }
  tellHidden(document.getElementById("active"), findings, active.length > 0);
  for (const chip of all("#active .chip")) {
    const control = form.elements[chip.dataset.clears];
    chip.hidden = !active.includes(control);
    chip.querySelector("code").textContent = control.value.trim();
  }
}

// The filters are kept in the history's entry, so that Back and Reload bring back both them and the list.
function rememberFilters() {
  history.replaceState(Object.fromEntries(controls.map(each => [each.name, each.value])), "");
}

function setFilters(values, chosen = filters) {
  chosen.forEach(each => { each.value = values[each.name] ?? ""; });
  applyFilters();
  rememberFilters();
}

if (form) {
  all(".needs-filters").forEach(each => { each.hidden = false; });
  controls.forEach(control => control.addEventListener("input", () => setFilters({}, [])));
  form.addEventListener("submit", event => event.preventDefault());
  // The search box stays in view, but what it finds may not be.
  form.elements.words.addEventListener("keydown", event => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    all(".finding:not([hidden]) > summary")[0]?.focus();
  });
  for (const button of all("[data-clears]")) {
    button.addEventListener("click", () => {
      const name = button.dataset.clears, section = button.closest("section");
      setFilters({}, filters.filter(each => !name || each.name === name));
      // The button is gone, so the keyboard needs another place.
      (section?.querySelector("summary") ?? form.elements.words).focus({ preventScroll: !section });
      section?.scrollIntoView();
    });
  }
}
