// What the two pages share: the filters are kept in the address, so that a link shows what its sender saw.
"use strict";

const filters = document.querySelector(".filters");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const boxes = () => all("[type=checkbox]", filters);
const fields = () => all("select, [type=search]", filters);

function restoreFilters() {
  const query = new URLSearchParams(location.search);
  boxes().forEach((box) => (box.checked = !query.getAll("hide").includes(box.value)));
  for (const field of fields()) {
    field.value = query.get(field.name) ?? "";
    if (field.selectedIndex === -1) {
      field.value = ""; // the page no longer has that server
    }
  }
}

function saveFilters() {
  const address = new URL(location);
  ["hide", ...fields().map((field) => field.name)].forEach((name) => address.searchParams.delete(name));
  boxes().filter((box) => !box.checked).forEach((box) => address.searchParams.append("hide", box.value));
  fields().filter((field) => field.value).forEach((field) => address.searchParams.set(field.name, field.value));
  try {
    history.replaceState(null, "", address);
  } catch {
    // A viewer's sandbox may forbid it. The filters work all the same.
  }
}

// startFilters calls apply now, and whenever a filter changes.
function startFilters(apply) {
  restoreFilters();
  filters.addEventListener("input", () => {
    apply();
    saveFilters();
  });
  filters.addEventListener("submit", (event) => event.preventDefault());
  apply();
}

function clearFilters() {
  filters.reset();
  filters.dispatchEvent(new Event("input"));
}

// arrange puts siblings back in their order, but with those first that isExact picks.
function arrange(siblings, isExact) {
  const wanted = [...siblings.filter(isExact), ...siblings.filter((sibling) => !isExact(sibling))];
  const parent = siblings[0]?.parentElement;
  if (wanted.some((sibling, i) => parent.children[i] !== sibling)) {
    parent.prepend(...wanted);
  }
}

