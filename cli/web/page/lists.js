// The list of sheets, the cards of hits, and one hit's details. Names only ever become text.

import { pictureUrl } from "./api.js";

const SHEETS_SHOWN = 100;

export const $ = (id) => document.getElementById(id);
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
export const sheetName = (sheet) => (sheet ? `${sheet.name}, page ${sheet.page}` : "");

// Make a container's children match `items`. An element that is there stays, with its picture.
function fill(container, template, items, keyOf, update) {
  const present = new Map([...container.children].map((child) => [child.dataset.key, child]));
  const children = items.map((item) => {
    const child = present.get(keyOf(item)) ?? $(template).content.firstElementChild.cloneNode(true);
    if (!child.dataset.key) child.querySelector("img").src = child.dataset.key = keyOf(item);
    update(child, item);
    return child;
  });
  const scroller = container.closest("#results, #sheets");
  const scrolled = scroller.scrollTop;
  container.replaceChildren(...children);
  scroller.scrollTop = scrolled;
}

export function showSheets(sheets, counts, current, onOpen, limit = SHEETS_SHOWN) {
  const filter = $("sheet-filter").value.toLowerCase();
  const listed = sheets.filter(
    (sheet) =>
      sheetName(sheet).toLowerCase().includes(filter) &&
      (counts[sheet.key] || !$("only-hits").checked),
  );
  const shown = listed.slice(0, Math.max(limit, $("sheets").children.length));
  fill($("sheets"), "sheet", shown, (sheet) => pictureUrl(sheet, 320), (button, sheet) => {
    button.querySelector("span").textContent = sheetName(sheet);
    button.querySelector("b").textContent = counts[sheet.key];
    button.querySelector("b").hidden = !counts[sheet.key];
    button.ariaCurrent = sheet.key === current?.key;
    button.onclick = () => onOpen(sheet);
  });
  $("sheets").onscroll = ({ target }) => {
    const nearEnd = target.scrollTop + 2 * target.clientHeight > target.scrollHeight;
    if (nearEnd && shown.length < listed.length) {
      showSheets(sheets, counts, current, onOpen, shown.length + SHEETS_SHOWN);
    }
  };
}

export function showCards(section, hits, total, chosen, { onShow, onMark }) {
  section.hidden = total === 0;
  section.querySelector("h2 span").textContent = total.toLocaleString("en");
  section.querySelector(".more").hidden = hits.length >= total;
  fill(section.querySelector(".cards"), "card", hits, (hit) => hit.thumbnail, (card, hit) => {
    card.querySelector("b").textContent = hit.score.toFixed(2);
    card.querySelector("span").textContent = hit.text ?? "";
    card.ariaCurrent = hit.hit === chosen;
    card.querySelector(".show").onclick = () => onShow(hit);
    for (const [name, right] of [[".right", true], [".wrong", false]]) {
      card.querySelector(name).ariaPressed = hit.right === right;
      card.querySelector(name).onclick = () => onMark(hit, right);
    }
  });
}

export function showDetails(hit, sheet, weights) {
  $("details").hidden = !hit;
  if (!hit) return;
  const turn = `${hit.mirrored ? "mirrored, " : ""}${Math.round(hit.angle) % 360}°`;
  const facts = [hit.text, sheetName(sheet), `${turn}, ×${hit.scale.toFixed(2)}`];
  $("whereabouts").textContent = facts.filter(Boolean).join(" · ");
  $("measures").replaceChildren();
  for (const [name, weight] of Object.entries(weights)) {
    const row = $("measures").insertRow();
    const value = hit.measures[name];
    const bar = Object.assign(document.createElement("progress"), { value });
    for (const cell of [name, `weight ${weight.toFixed(2)}`, bar, value.toFixed(2)]) {
      row.insertCell().append(cell);
    }
  }
}
