// A card for each hit of the chosen symbol. Cards stay where they are while they are marked.

import { useExample } from "./adding.js";
import { $, counted, element, fill, fillTable, link, number, sheetName } from "./dom.js";
import { showPicture } from "./pictures.js";
import { openSheet } from "./sheets.js";
import {
  app, changeInTurn, choose, chosenSymbol, complain, hitId, inTurn, read, refresh, symbols, view,
} from "./store.js";

const CARDS = 60; // shown at first, and added by "Show more"
const FIRST_LIMITS = { hit: CARDS, review: CARDS, wrong: CARDS, miss: 12 };

const sections = [...$("results").children];
let arranged = { symbol: null, limits: {}, lists: {}, more: {} };
let anchor = null; // the card that was chosen last

const listed = () => sections.flatMap(({ dataset }) => arranged.lists[dataset.status] ?? []);

async function arrange({ key, bands }) {
  if (arranged.symbol !== key) $("checking").scrollTop = 0;
  const limits = arranged.symbol === key ? arranged.limits : { ...FIRST_LIMITS };
  const next = { symbol: key, limits, lists: {}, more: {} };
  await Promise.all(Object.entries(limits).map(async ([status, limit]) => {
    const order = status === "hit" && $("weakest").checked ? "weakest" : "best";
    next.lists[status] = bands[status] ? await read("hits", { symbol: key, status, order, limit }) : [];
    next.more[status] = bands[status] > limit;
  }));
  arranged = next;
}

async function update({ steady }) {
  const symbol = chosenSymbol();
  if (!symbol) arranged = { symbol: null, limits: {}, lists: {}, more: {} };
  else if (!steady || arranged.symbol !== symbol.key) await arrange(symbol);
  const hits = [...app.selected.values(), ...(steady ? listed() : [])];
  if (symbol && hits.length) {
    const spots = hits.map(({ sheet, box }) => ({ sheet, box }));
    const now = await read("hits", { symbol: symbol.key, spots });
    hits.forEach((hit, n) => Object.assign(hit, now[n] ?? { status: "miss", right: null }));
  }
  show();
}

function show() {
  const bands = chosenSymbol()?.bands ?? {};
  let isStale = false;
  for (const section of sections) {
    const { status } = section.dataset;
    const hits = arranged.lists[status] ?? [];
    isStale ||= hits.some((hit) => hit.status !== status);
    section.hidden = !hits.length;
    section.querySelector("h2 span").textContent = number(bands[status] ?? 0);
    section.querySelector(".more").hidden = !arranged.more[status];
    fill(section.querySelector(".cards"), "card", hits, hitId, showCard);
  }
  $("arrange").hidden = !isStale;
  showSelection();
}

function showCard(card, hit) {
  showPicture(card.querySelector("img"), `${hit.thumbnail}&edition=${app.sheets.get(hit.sheet)?.edition}`);
  card.querySelector("b").textContent = Object.keys(hit.measures).length ? hit.score.toFixed(2) : "added";
  card.querySelector("span").textContent = hit.rival ? `→ ${hit.rival}` : hit.text ?? "";
  card.querySelector("figcaption").title = hit.rival ? `Counted as ${hit.rival}` : hit.text ?? "";
  card.dataset.status = hit.status;
  card.ariaCurrent = app.selected.has(hitId(hit));
  card.querySelector(".show").onclick = (event) => pick(hit, event);
  for (const [name, right] of [[".right", true], [".wrong", false]]) {
    card.querySelector(name).ariaPressed = hit.right === right;
    card.querySelector(name).onclick = ({ detail }) => {
      if (detail < 2) mark([hit], hit.right === right ? null : right); // a double click is one click
    };
  }
}

function showSelection() {
  const hits = [...app.selected.values()];
  const others = symbols().filter(({ key }) => key !== app.symbol);
  $("details").hidden = !hits.length;
  $("one-hit").hidden = hits.length !== 1;
  $("give").hidden = !others.length;
  $("give").replaceChildren(new Option("Give to…", ""), ...others.map(({ name, key }) => new Option(name, key)));
  $("whereabouts").textContent = `${counted(hits.length, "hit")} selected`;
  if (hits.length !== 1) return;
  const [{ text, sheet, mirrored, angle, scale, measures }] = hits;
  const pose = `${mirrored ? "mirrored, " : ""}${Math.round(angle) % 360}°, ×${scale.toFixed(2)}`;
  const isFound = Object.keys(measures).length > 0;
  const facts = [text, sheetName(app.sheets.get(sheet)), isFound ? pose : "added by hand"];
  $("whereabouts").textContent = facts.filter(Boolean).join(" · ");
  $("explain").hidden = !isFound;
  fillTable($("measures"), Object.entries(measures).map(([name, value]) => {
    const weight = chosenSymbol().weights[name] ?? 0;
    return [name, `weight ${weight.toFixed(2)}`, element("progress", { value }), value.toFixed(2)];
  }));
}

function mark(hits, right, symbol = app.symbol) {
  const spots = hits.map(({ sheet, box }) => ({ sheet, box }));
  if (spots.length) changeInTurn("mark", { symbol, hits: spots, right }, { steady: true });
}

const cardOf = (hit) => [...document.querySelectorAll(".card")].find(({ dataset }) => dataset.key === hitId(hit));

// Select hits, perhaps of another `symbol`, and with `add` keep those that were selected.
export function select(hits, { symbol = app.symbol, add = false } = {}) {
  const isElsewhere = hits.length > 0 && (symbol !== app.symbol || app.tab !== "symbols");
  if (!add) app.selected.clear();
  choose(symbol);
  for (const hit of hits) app.selected.set(hitId(hit), hit);
  anchor = hits.at(-1) ?? null;
  if (hits.length) app.tab = "symbols";
  if (isElsewhere) inTurn(() => refresh({ steady: true }));
  else show();
  if (anchor && hits.length === 1) cardOf(anchor)?.scrollIntoView({ block: "nearest" });
  dispatchEvent(new CustomEvent("sheet"));
}

function pick(hit, { shiftKey, ctrlKey, metaKey } = {}) {
  const ids = listed().map(hitId);
  const [from, to] = [anchor ?? hit, hit].map((each) => ids.indexOf(hitId(each))).sort((a, b) => a - b);
  if (shiftKey && from >= 0) return select(listed().slice(from, to + 1), { add: true });
  if ((ctrlKey || metaKey) && app.selected.delete(hitId(hit))) return select([], { add: true });
  select([hit], { add: ctrlKey || metaKey });
  openSheet(hit.sheet, hit.box);
}

// Go to another card, and take the focus along.
export function step(by) {
  const hits = listed();
  const next = hits[anchor ? hits.map(hitId).indexOf(hitId(anchor)) + by : 0];
  if (!next) return;
  pick(next);
  cardOf(next).querySelector(".show").focus();
}

export const cardsAcross = () =>
  getComputedStyle(document.querySelector(".card")?.parentElement ?? document.body).gridTemplateColumns.split(" ").length;

// The keys Y and N mark the selection, or else the card with the focus. On a card, they go on to the next.
export function markByKey(right) {
  const focused = listed().find((hit) => hitId(hit) === document.activeElement.closest(".card")?.dataset.key);
  if (focused && !app.selected.has(hitId(focused))) select([focused]);
  const hits = [...app.selected.values()];
  mark(hits, right);
  if (focused && hits.length === 1) step(1);
}

for (const section of sections) {
  const { status } = section.dataset;
  const all = link("Select these", () => select(arranged.lists[status]));
  section.querySelector("h2").append(element("span"), all);
  section.append($("section").content.cloneNode(true));
  section.querySelector(".more").onclick = () => {
    arranged.limits[status] += CARDS;
    inTurn(refresh);
  };
}
view(update);
$("weakest").onchange = $("arrange").onclick = () => inTurn(refresh);
for (const [id, right] of [["all-right", true], ["all-wrong", false], ["all-clear", null]]) {
  $(id).onclick = () => mark([...app.selected.values()], right);
}
$("give").onchange = ({ target }) => mark([...app.selected.values()], true, target.value);
for (const [id, also] of [["again", false], ["also", true]]) {
  $(id).onclick = () => {
    const [{ sheet, box }] = app.selected.values();
    useExample({ sheet, box }, also).catch(complain);
  };
}
