// The filters and links of a run's page.

const causesOf = new Map(all(".server").map((server) => [server, all(".cause", server)]));
const findingsOf = new Map(all(".cause").map((cause) => [cause, all(".finding", cause)]));
const namesOf = (finding) => [finding.dataset.tool, finding.dataset.other ?? ""].map((name) => name.toLowerCase());

// filterCause shows a cause's findings in the tools whose names hold the given text, and reports whether any are left.
function filterCause(cause, labels, tool) {
  const findings = findingsOf.get(cause);
  for (const finding of findings) {
    finding.hidden = !namesOf(finding).some((name) => name.includes(tool));
  }
  arrange(findings, (finding) => tool && namesOf(finding).includes(tool));
  const first = cause.querySelector(".finding:not([hidden])");
  cause.hidden = !first || !labels.includes(cause.dataset.label);
  if (tool && first) {
    cause.open = true;
    first.closest("details").open = true;
  }
  return !cause.hidden;
}

function applyFilters() {
  const chosen = new FormData(filters);
  const labels = chosen.getAll("label");
  const tool = chosen.get("tool").trim().toLowerCase();
  const narrowed = tool !== "" || labels.length < boxes().length;
  let shown = 0;
  for (const [server, causes] of causesOf) {
    const left = causes.filter((cause) => filterCause(cause, labels, tool));
    arrange(causes, (cause) => tool && findingsOf.get(cause).some((finding) => namesOf(finding).includes(tool)));
    const isChosen = ["", server.dataset.name].includes(chosen.get("server"));
    // Nothing is known of a server that was not checked, so no filter of findings can rule it out.
    const isRuledOut = narrowed && left.length === 0 && !server.querySelector(".failure");
    // A lone server's part holds the filters themselves.
    server.hidden = !server.contains(filters) && (!isChosen || isRuledOut);
    shown += isChosen ? left.length : 0;
  }
  filters.elements.shown.value = `${shown} of ${findingsOf.size} shown`;
}

function toggleFolds(event) {
  const button = event.target;
  const unfolding = button.textContent === "Unfold all";
  for (const details of all(".causes details")) {
    details.open = unfolding || details.matches(".finding:first-child");
  }
  button.textContent = unfolding ? "Fold all" : "Unfold all";
}

// reveal shows the server or finding that a link leads to, though it is folded or filtered out.
function reveal(hash) {
  const target = document.getElementById(hash.slice(1));
  if (!target) {
    return;
  }
  if (target.closest("[hidden]")) {
    clearFilters();
  }
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) {
    fold.open = true;
  }
  (target.matches("div.finding") ? target.closest(".cause") : target).scrollIntoView();
}

if (filters) {
  filters.hidden = false;
  filters.elements.unfold.addEventListener("click", toggleFolds);
  startFilters(applyFilters);
}
document.addEventListener("click", (event) => reveal(event.target.closest("nav a, .fleet a")?.hash ?? ""));
window.addEventListener("hashchange", () => reveal(location.hash));
reveal(location.hash);
