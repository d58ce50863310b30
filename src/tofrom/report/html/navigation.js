// Makes what a link points to visible: not filtered out, not closed, and not under a sticky bar.
const targetOf = hash => hash ? document.getElementById(hash.slice(1)) : null;

function keepClearOfBars() {
  const bars = all("#top, #active").filter(each => getComputedStyle(each).position === "sticky");
  document.documentElement.style.scrollPaddingTop = `${Math.max(0, ...bars.map(each => each.offsetHeight)) + 12}px`;
}

function reveal(target) {
  if (!target) return;
  if (target.matches(".finding[hidden]")) setFilters({});
  keepClearOfBars();
  const details = target.closest("details"), lane = target.closest(".lane");
  if (details) details.open = true;
  // A chart or a table scrolls on its own, and its sticky axis must itself be on the screen.
  const frame = target.closest(".scroll");
  if (lane) {
    lane.scrollIntoView();
    const mark = target === lane ? lane.querySelector(".mapped") : target;
    mark?.scrollIntoView({ block: "nearest", inline: target === lane ? "nearest" : "center" });
  } else {
    target.scrollIntoView();
  }
  (frame?.closest(".chart") ?? frame)?.scrollIntoView();
  details?.querySelector("summary").focus({ preventScroll: true });
}

function follow(event) {
  const link = event.target.closest("a[href^='#']");
  const target = link && targetOf(link.hash);
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = link.hash;
  if (link.matches(".only")) setFilters({ variable: target.dataset.variable });
  rememberFilters();
  reveal(target);
}

// An entry with no filters of its own is new: the page was opened, or an address was typed.
function arrive() {
  const target = targetOf(location.hash);
  if (history.state) {
    setFilters(history.state, controls);
    target?.closest("details")?.setAttribute("open", "");
  } else {
    setFilters({}, []);
    reveal(target);
  }
}

document.addEventListener("click", follow);
addEventListener("popstate", arrive);
addEventListener("pageshow", arrive);
const barSizes = new ResizeObserver(keepClearOfBars);
all("#top, #active, main").forEach(each => barSizes.observe(each));
