// The filters and keys of a history's page. Links and the style sheet choose the panel that is shown.

const picture = document.querySelector(".picture");
const versions = picture.querySelector(".versions");
const tools = all("tbody tr", picture);
const linksIn = (element) => all("a", element);
const namesOf = (row) => all("span, s", row.cells[0]).map((name) => name.textContent.toLowerCase());
const columnOf = (link) => link.parentElement.cellIndex;

// The picture is one stop for the Tab key. Arrow keys move that stop.
let stop = linksIn(versions).at(-1);
// Up and Down keep as near to this column as each row's signs allow.
let column = columnOf(stop);

function setStop(link) {
  stop.tabIndex = -1;
  stop = link;
  stop.tabIndex = 0;
}

function alongRow(pick) {
  const links = linksIn(stop.closest("tr"));
  const link = pick(links, links.indexOf(stop)) ?? stop;
  column = columnOf(link);
  return link;
}

function acrossRows(count) {
  const rows = [versions, ...all("tbody tr:not([hidden])", picture)];
  const wanted = rows.indexOf(stop.closest("tr")) + count;
  const row = rows[Math.min(Math.max(wanted, 0), rows.length - 1)];
  const distance = (link) => Math.abs(columnOf(link) - column);
  return linksIn(row).reduce((nearest, link) => (distance(link) < distance(nearest) ? link : nearest));
}

const moves = {
  ArrowLeft: () => alongRow((links, i) => links[i - 1]),
  ArrowRight: () => alongRow((links, i) => links[i + 1]),
  Home: () => alongRow((links) => links[0]),
  End: () => alongRow((links) => links.at(-1)),
  ArrowUp: () => acrossRows(-1),
  ArrowDown: () => acrossRows(1),
  PageUp: () => acrossRows(-20),
  PageDown: () => acrossRows(20),
};

function move(event) {
  if (!moves[event.key] || event.altKey || event.ctrlKey || event.metaKey) {
    return;
  }
  event.preventDefault();
  setStop(moves[event.key]());
  stop.focus();
}

// followAddress marks the sign whose panel is shown, or returns to it when the panel is closed.
function followAddress() {
  picture.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const link = picture.querySelector(`a[href="${CSS.escape(location.hash)}"]`);
  if (link) {
    if (link.closest("[hidden]")) {
      clearFilters();
    }
    link.setAttribute("aria-current", "true");
    link.scrollIntoView({ block: "nearest", inline: "nearest" });
    // On a narrow screen the panel lies over the foot of the page.
    const sheet = document.querySelector("aside").getBoundingClientRect();
    if (sheet.left === 0) {
      window.scrollBy(0, Math.max(link.getBoundingClientRect().bottom + 12 - sheet.top, 0));
    }
    setStop(link);
    column = columnOf(link);
    document.querySelector("aside").scrollTop = 0;
  } else if (location.hash === "#closed") {
    stop.focus();
  }
}

function closeOnEscape(event) {
  if (event.key === "Escape" && document.querySelector(".panel:target")) {
    location.replace("#closed");
  }
}

// applyFilters keeps the tools that have the given text in one of their names, and one of the chosen signs.
function applyFilters() {
  const chosen = new FormData(filters);
  const marks = chosen.getAll("mark");
  const name = chosen.get("tool").trim().toLowerCase();
  for (const row of tools) {
    const signs = linksIn(row);
    const isChosen = (sign) => [...sign.parentElement.classList].some((mark) => marks.includes(mark));
    signs.forEach((sign) => sign.classList.toggle("dimmed", !isChosen(sign)));
    row.hidden = !signs.some(isChosen) || !namesOf(row).some((own) => own.includes(name));
  }
  arrange(tools, (row) => namesOf(row).includes(name));
  if (stop.closest("tr").hidden) {
    setStop(linksIn(versions).at(-1));
  }
  filters.elements.shown.value = `${tools.filter((row) => !row.hidden).length} of ${tools.length} shown`;
}

linksIn(picture).forEach((link) => (link.tabIndex = -1));
setStop(stop);
picture.scrollLeft = picture.scrollWidth; // to the latest versions
picture.addEventListener("keydown", move);
document.addEventListener("keydown", closeOnEscape);
window.addEventListener("hashchange", followAddress);
startFilters(applyFilters);
// The browser scrolls to a linked panel by itself as the page loads, so this comes after.
window.addEventListener("load", () => requestAnimationFrame(followAddress));
