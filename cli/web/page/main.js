// The take-off as a whole: opening, naming, undo and export. The address holds what is on show,
// so a reload or a copied link comes back to it.

import { download, get, post } from "./api.js";
import { $, counted, element, savingField } from "./dom.js";
import "./keys.js";
import "./offer.js";
import "./panels.js";
import {
  app, cancelAll, cancellable, change, changeInTurn, inTurn, load, refresh, seen, startIfNeeded, symbols, view,
} from "./store.js";
import "./symbols.js";
import { viewer } from "./tools.js";

const showName = savingField($("takeoff-name"), (name) =>
  inTurn(async () => {
    if (app.takeoff) return change("rename", { name }, { steady: true });
    await startIfNeeded(name);
    await refresh();
  }),
);

function open(name) {
  cancelAll();
  app.opened++;
  $("saved-menu").hidePopover();
  return inTurn(() =>
    cancellable((signal, doing) => {
      if (name !== null) doing(`Counting ${name}…`);
      return load(name, signal);
    }),
  );
}

// This is quick unless the index has changed, when every symbol is searched for again.
function catchUp() {
  return cancellable((signal, doing) => {
    const slow = setTimeout(doing, 1000, "Catching up with the index…");
    return load(undefined, signal).finally(() => clearTimeout(slow));
  });
}

async function listSaved() {
  $("saved").replaceChildren(...(await get("saved")).map((name) => {
    const opener = element("button", { className: "open", textContent: name, onclick: () => open(name) });
    const remover = element("button", { textContent: "Delete", ariaLabel: `Delete ${name}`, onclick: () => remove(name) });
    return element("div", { className: "row" }, opener, remover);
  }));
}

function remove(name) {
  if (!confirm(`Delete the take-off ${name}, with its marks and areas? This cannot be undone.`)) return;
  inTurn(async () => {
    await post("takeoff/delete", { takeoff: name });
    if (name === app.takeoff?.takeoff) await load(null);
    await listSaved();
  });
}

function showLeftOut() {
  const lines = [...app.archive.left_out, ...(app.takeoff?.notes ?? [])];
  $("left-out").hidden = !lines.length;
  $("left-out").querySelector("summary").textContent = `Left out, or changed since indexing: ${counted(lines.length, "note")}`;
  $("left-out").querySelector("ul").replaceChildren(...lines.map((line) => element("li", {}, line)));
  $("forget").hidden = !app.takeoff?.unplaced;
}

function remember() {
  const shown = { takeoff: app.takeoff?.takeoff, symbol: app.symbol, sheet: app.sheet?.key, tab: app.tab, view: viewer.view };
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(shown).filter(([, value]) => value))}`);
}

view(() => {
  const name = app.takeoff?.takeoff ?? "";
  showName(name, name);
  document.title = name ? `${name} – ridgefind` : "ridgefind";
  $("undo").disabled = !app.takeoff?.can_undo;
  $("export-menu").disabled = !symbols().length;
  showLeftOut();
  remember();
});

let settling = 0;
viewer.onView = () => {
  clearTimeout(settling);
  settling = setTimeout(remember, 150);
};
$("new").onclick = () => open(null);
$("saved-menu").ontoggle = ({ newState }) => newState === "open" && inTurn(listSaved);
$("undo").onclick = () => changeInTurn("undo", {}, { steady: !$("arrange").hidden });
$("forget").onclick = () => changeInTurn("forget");
$("cancel").onclick = cancelAll;
for (const button of $("exports").children) {
  button.onclick = () => {
    $("exports").hidePopover();
    const split = app.tab === "totals" ? { by: $("split").value, fold: $("fold").value } : {};
    const { kind } = button.dataset;
    inTurn(() => download(`takeoff/export/${kind}`, { ...seen(), ...split, total: app.takeoff.total }), "Exporting…");
  };
}

const asked = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
Object.assign(app, { symbol: asked.symbol, sheet: { key: asked.sheet }, tab: asked.tab ?? app.tab });
await open(asked.takeoff ?? null);
if (asked.view && app.sheet?.key === asked.sheet) viewer.view = asked.view.split(",").map(Number);
// Another tab, or `ridgefind index`, may have been at work meanwhile.
addEventListener("focus", () => inTurn(catchUp));
addEventListener("beforeunload", remember);
addEventListener("hashchange", () => {
  removeEventListener("beforeunload", remember);
  location.reload();
});
