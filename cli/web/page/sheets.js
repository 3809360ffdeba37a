// The list of sheets. Only the rows in view exist, so its length does not matter.

import { pictureUrl } from "./api.js";
import { $, fill, number, sheetName } from "./dom.js";
import { showPicture } from "./pictures.js";
import { app, inTurn, refresh, view } from "./store.js";

const PITCH = 148; // pixels from one row to the next

let listed = [];
let counts = {};
let revealed = null;
const searchable = new WeakMap();

// Letters and numbers apart, without case, accents, punctuation or leading zeros.
function words(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  return (plain.match(/\p{L}+|\d+/gu) ?? []).map((word) => word.replace(/^0+(?=\d)/, ""));
}

// A word may be any part of the name, but a number must start one of its numbers.
function matches(sheet, wanted) {
  if (!searchable.has(sheet)) {
    const parts = words(sheetName(sheet));
    searchable.set(sheet, [parts.join(""), ` ${parts.join(" ")}`]);
  }
  const [joined, apart] = searchable.get(sheet);
  return wanted.every((word) => (/^\d/.test(word) ? apart.includes(` ${word}`) : joined.includes(word)));
}

function list() {
  counts = app.takeoff?.sheets ?? {};
  const wanted = words($("sheet-filter").value);
  const named = [...app.sheets.values()].filter((sheet) => matches(sheet, wanted));
  listed = $("only-hits").checked ? named.filter((sheet) => counts[sheet.key]) : named;
  $("no-sheets").hidden = listed.length > 0;
  $("no-sheets").textContent = whyEmpty(named);
  $("sheet-rows").style.height = `${PITCH * listed.length}px`;
  if (revealed !== app.sheet?.key) reveal();
  showRows();
}

function whyEmpty(named) {
  if (!app.sheets.size) return "The index has no sheets. Add drawings with ridgefind index.";
  if (named.length) return "None of these sheets has a hit. Untick Only with hits to see them.";
  return `No sheet has “${$("sheet-filter").value}” in its name.`;
}

function reveal() {
  revealed = app.sheet?.key;
  const top = PITCH * listed.indexOf(app.sheet);
  const { scrollTop, clientHeight } = $("sheets");
  if (top >= 0 && (top + PITCH < scrollTop || top > scrollTop + clientHeight)) $("sheets").scrollTop = top;
}

function showRows() {
  const first = Math.max(0, Math.floor($("sheets").scrollTop / PITCH) - 2);
  const rows = listed.slice(first, first + Math.ceil($("sheets").clientHeight / PITCH) + 5);
  fill($("sheet-rows"), "sheet", rows, (sheet) => sheet.key, (button, sheet, n) => {
    button.style.top = `${PITCH * (first + n)}px`;
    showPicture(button.querySelector("img"), pictureUrl(sheet, 320));
    button.title = button.querySelector("span").textContent = sheetName(sheet);
    button.querySelector("b").textContent = number(counts[sheet.key] ?? 0);
    button.querySelector("b").hidden = !counts[sheet.key];
    button.ariaCurrent = sheet.key === app.sheet?.key;
    button.onclick = () => openSheet(sheet.key);
  });
}

// The sheet opens at once, even if the server is busy or away. Its hits follow.
export function openSheet(key, box = null) {
  const isAnother = app.sheet?.key !== key;
  if (!app.sheets.has(key)) return;
  if (isAnother) Object.assign(app, { sheet: app.sheets.get(key), onSheet: [] });
  dispatchEvent(new CustomEvent("sheet", { detail: box }));
  if (isAnother) {
    list();
    inTurn(() => refresh({ steady: true }));
  }
}

view(list);
$("sheet-filter").oninput = $("only-hits").onchange = list;
$("sheets").onscroll = showRows;
new ResizeObserver(showRows).observe($("sheets"));
