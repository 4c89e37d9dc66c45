"use strict";

const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = one("input");
const cells = "td[aria-label]";

// Ages

const isLive = "live" in one("#summary").dataset && location.protocol.startsWith("http");
// A daemon's page goes by the server's clock. A saved one has only the browser's.
let skew = isLive ? Date.parse(one("#summary").dataset.made) - Date.now() : 0;

const units = [["year", 31557600], ["month", 2629800], ["day", 86400], ["hour", 3600], ["minute", 60]];

function roughly(seconds) {
  const [unit, length] = units.find(([, length]) => seconds >= 2 * length) ?? units.at(-1);
  const count = Math.floor(seconds / length);
  return count === 0 ? "under a minute" : `${count} ${unit}${count === 1 ? "" : "s"}`;
}

function showAges(page = document) {
  // No page is read before it was made, whatever the browser's clock says.
  const now = Math.max(Date.now() + skew, Date.parse(one("#summary", page).dataset.made));
  for (const time of all("time[datetime]", page)) {
    const age = (now - Date.parse(time.dateTime)) / 1000;
    const ahead = time.closest(".fresh") ? "current" : "in " + roughly(-age);
    const text = age < 0 ? ahead : roughly(age) + " ago";
    if (time.textContent !== text) time.textContent = text;
  }
}

// The search, and the address that follows it: #words&table=db.a&table=db.b

const nameOf = (table) => one("b", table).textContent;
const keyOf = (table) => table.id.slice("table=".length);
const openKeys = () => all("details[open]").map(keyOf);

function matches(table, word) {
  const texts = all(".name b, .name small, .verdict, .counts, .owner", table).map((part) => part.textContent.toLowerCase());
  if (/[*?]/.test(word)) {
    const pattern = word.replace(/[.+^${}()|\\[\]]/g, "\\$&").replace(/\*+/g, ".*").replaceAll("?", ".");
    const glob = new RegExp(`^${pattern}$`);
    return [...texts, texts[0].replace(/^[^.]*\./, "")].some((text) => glob.test(text));
  }
  const reasons = all(".verdict, .counts", table).flatMap((part) => part.textContent.split(/[\s,:()]+/));
  return texts.some((text) => text.includes(word)) || reasons.some((reason) => reason + "s" === word);
}

function narrow() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const table of all("details")) table.hidden = !words.every((word) => matches(table, word));
  for (const section of all("section")) section.hidden = !one("details:not([hidden])", section);
  one("#none").textContent = words.length > 0 && !one("section:not([hidden])") ? "No table matches." : "";
}

// awaited are the tables of the address that the page does not have yet, as after a daemon's start.
let awaited = [];
// typing says that the latest entry of the history is a search, which the next letter replaces.
let typing = false;

function writeAddress(replace) {
  const parts = [encodeURIComponent(search.value), ...openKeys().map((key) => "table=" + encodeURIComponent(key))];
  const hash = parts.filter(Boolean).join("&");
  history[replace ? "replaceState" : "pushState"](null, "", hash ? "#" + hash : location.pathname + location.search);
}

function readAddress() {
  const hash = location.hash.slice(1);
  const wanted = new URLSearchParams(hash.startsWith("table=") ? hash : "q=" + hash);
  search.value = wanted.get("q") ?? "";
  awaited = wanted.has("table") ? wanted.getAll("table") : [search.value].filter(Boolean);
  typing = false;
  const tables = all("details");
  for (const table of tables) table.open = tables.length === 1;
  narrow();
  openAwaited();
}

function openAwaited() {
  const isNamed = (table, name) => [keyOf(table), nameOf(table)].some((own) => own.toLowerCase() === name.toLowerCase());
  const found = all("details").filter((table) => awaited.some((name) => isNamed(table, name)));
  awaited = awaited.filter((name) => !found.some((table) => isNamed(table, name)));
  for (const table of found) table.open = true;
  found[0]?.scrollIntoView({ block: "nearest" });
}

search.addEventListener("input", () => {
  awaited = [];
  narrow();
  writeAddress(typing);
  typing = true;
});
addEventListener("popstate", readAddress);

// The grid has one stop for Tab, and the arrows move within it.

function choose(cell) {
  one("[tabindex='0']", cell.closest("table"))?.setAttribute("tabindex", -1);
  cell.tabIndex = 0;
}

function tell(cell) {
  const told = one(".told", cell.closest("details"));
  if (told.textContent !== cell.ariaLabel) told.textContent = cell.ariaLabel;
}

function prepareGrids() {
  for (const grid of all("table")) {
    const cell = one(cells + "[tabindex='0']", grid) ?? all("td.problem", grid).at(-1) ?? all(cells, grid).at(-1);
    choose(cell);
    if (one(".told", grid.parentElement).textContent) tell(cell);
  }
}

function neighbour(cell, key, toCorner) {
  const grid = all(cells, cell.closest("table"));
  const row = toCorner ? grid : all(cells, cell.parentElement);
  const distance = (other) => Math.abs(other.cellIndex - cell.cellIndex);
  const nearest = (other) => other && all(cells, other).sort((a, b) => distance(a) - distance(b))[0];
  return {
    ArrowLeft: grid[grid.indexOf(cell) - 1] ?? cell,
    ArrowRight: grid[grid.indexOf(cell) + 1] ?? cell,
    ArrowUp: nearest(cell.parentElement.previousElementSibling) ?? cell,
    ArrowDown: nearest(cell.parentElement.nextElementSibling) ?? cell,
    Home: row[0],
    End: row.at(-1),
  }[key];
}

function focusCell(cell) {
  choose(cell);
  cell.focus();
}

document.addEventListener("keydown", (event) => {
  if (!event.target.matches(cells) || event.altKey || event.metaKey) return;
  const next = neighbour(event.target, event.key, event.ctrlKey);
  if (!next) return;
  event.preventDefault();
  focusCell(next);
});

for (const type of ["focusin", "pointerover"]) {
  document.addEventListener(type, ({ target }) => target.matches?.(cells) && tell(target));
}

document.addEventListener("click", (event) => {
  const summary = event.target.closest("summary");
  if (summary) {
    event.preventDefault();
    summary.parentElement.open = !summary.parentElement.open;
    typing = false;
    writeAddress(false);
  } else if (event.target.matches(cells)) {
    focusCell(event.target);
  } else if (event.target.matches("button")) {
    // The clipboard's newer interface is closed to a page that is served without TLS.
    getSelection().selectAllChildren(event.target.previousElementSibling);
    event.target.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
});

document.addEventListener("focusout", ({ target }) => {
  if (target.matches?.("button")) target.textContent = "Copy";
});

// A refresh changes only the nodes that differ, so that the reader's focus and selection stay on theirs.

const readersOwn = ["open", "hidden", "tabindex"];
const kindOf = (node) => `${node.nodeName} ${node.id ?? ""} ${node.dataset?.key ?? ""}`;

function update(node, fresh, tables) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.matches(".told, button") || node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (readersOwn.includes(name) || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  updateChildren(node, fresh, tables);
}

function updateChildren(node, fresh, tables) {
  const spare = new Map();
  for (const child of node.childNodes) spare.set(kindOf(child), [...(spare.get(kindOf(child)) ?? []), child]);
  const wanted = [...fresh.childNodes].map((child) => {
    const kept = tables.get(child.id) ?? spare.get(kindOf(child))?.shift();
    if (!kept && child.nodeName !== "SECTION") return child;
    // A new section starts empty, and takes over the tables that move into it.
    const target = kept ?? document.importNode(child, false);
    update(target, child, tables);
    return target;
  });
  const staying = new Set(wanted);
  for (const child of [...node.childNodes]) if (!staying.has(child)) child.remove();
  wanted.forEach((child, i) => node.childNodes[i] === child || node.insertBefore(child, node.childNodes[i] ?? null));
}

// keepingPlace restores what a table loses when it moves in the list.
function keepingPlace(change) {
  const focused = document.activeElement;
  const { anchorNode, anchorOffset, focusNode, focusOffset, isCollapsed } = getSelection();
  const inView = (element) => {
    const { top, bottom } = element.getBoundingClientRect();
    return bottom > 0 && top < innerHeight;
  };
  const shown = all("details:not([hidden])").filter(inView);
  const atWork = focused.closest("details") && inView(focused) ? focused : shown.find((table) => table.open);
  // Further down the page, the reader's own table or the one in the middle stays where it is.
  const marker = atWork ?? shown[shown.length >> 1];
  const top = scrollY > 0 ? marker?.getBoundingClientRect().top : undefined;
  change();
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
  if (!isCollapsed && anchorNode.isConnected && focusNode.isConnected) {
    const within = (node, offset) => Math.min(offset, node.length ?? node.childNodes.length);
    getSelection().setBaseAndExtent(anchorNode, within(anchorNode, anchorOffset), focusNode, within(focusNode, focusOffset));
  }
  if (top !== undefined && marker.isConnected) scrollBy(0, marker.getBoundingClientRect().top - top);
}

const refreshEvery = 20_000;
let title = document.title;
let refreshing = false;

function showLost(lost) {
  one("#lost time").dateTime = one("#summary").dataset.made;
  one("#lost").hidden = !lost;
  document.body.classList.toggle("overdue", lost);
  document.title = lost && !title.startsWith("Out of date") ? "Out of date: " + title : title;
  showAges();
}

async function refresh() {
  if (refreshing) return;
  refreshing = true;
  try {
    const reply = await fetch(location.pathname + location.search, { cache: "no-store", signal: AbortSignal.timeout(refreshEvery) });
    const served = Date.parse(reply.headers.get("Date"));
    const page = new DOMParser().parseFromString(await reply.text(), "text/html");
    // This throws on a proxy's error page.
    const made = Date.parse(one("#summary", page).dataset.made);
    // Another version of the daemon needs its own script and style.
    if (["script", "style"].some((part) => one(part, page).textContent !== one(part).textContent)) return location.reload();
    skew = (served || made) - Date.now();
    title = page.title;
    showAges(page);
    keepingPlace(() => {
      const tables = new Map(all("details").map((table) => [table.id, table]));
      for (const part of ["#summary", "main"]) update(one(part), one(part, page), tables);
      // A copy that a cache or a web server keeps is no answer of the daemon's.
      showLost(served - made > 3 * refreshEvery);
      narrow();
      prepareGrids();
    });
    openAwaited();
  } catch {
    showLost(true);
  } finally {
    refreshing = false;
  }
}

async function tick() {
  showAges();
  if (isLive) await refresh();
}

document.documentElement.classList.add("scripted");
search.hidden = false;
showAges();
prepareGrids();
readAddress();
setInterval(tick, refreshEvery);
document.addEventListener("visibilitychange", () => document.hidden || tick());
