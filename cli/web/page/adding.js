// New symbols and new examples: from a box, a file or a sketch.
// The search comes first and changes nothing, so the user can cancel it, or go on marking.

import { post } from "./api.js";
import { $, counted, say } from "./dom.js";
import { edit } from "./editor.js";
import {
  app, cancellable, change, choose, chosenSymbol, complain, inTurn, read, refresh, startIfNeeded, symbols,
} from "./store.js";

const MAX_FILE = 24e6; // bytes: the server's limit, before base64

// Search for each of some examples, and then make the change that needs them.
function searchThen(wanted, makeChange) {
  return cancellable(async (signal, doing) => {
    if (!(await inTurn(() => startIfNeeded()))) return;
    const takeoff = app.opened;
    for (const [n, each] of wanted.entries()) {
      doing(wanted.length > 1 ? `Searching for ${each.name} (${n + 1} of ${wanted.length})…` : "Searching…");
      await read("prepare", each, signal);
    }
    if (takeoff === app.opened) await inTurn(makeChange);
  }).catch(complain);
}

// `wanted` have a `name` and the key of an `example`.
export function addSymbols(wanted, legend = null) {
  return searchThen(wanted, async () => {
    const before = new Map(symbols().map((symbol) => [symbol.key, symbol.bands.hit]));
    await change("add", { symbols: wanted, legend }, { steady: true });
    choose(symbols().find(({ key }) => !before.has(key))?.key ?? app.symbol);
    app.tab = "symbols";
    await refresh();
    const losers = symbols().filter(({ key, bands }) => bands.hit < before.get(key));
    const taken = losers.map(({ key, name, bands }) => `${counted(before.get(key) - bands.hit, "hit")} from ${name}`);
    return taken.length ? `This took ${taken.join(", ")}. Undo if it is the same symbol.` : "";
  });
}

const exampleOf = (source) => cancellable((signal) => post("examples", source, signal));

export function addSymbol(source, name) {
  return cancellable(async () => addSymbols([{ ...(await exampleOf(source)), name }])).catch(complain);
}

// Give the chosen symbol another example, or with `also` one more. Its marks stay.
export async function useExample(source, also = false) {
  giveExample({ symbol: app.symbol, also, ...(await exampleOf(source)) });
}

export function giveExample(body) {
  return searchThen([body], async () => {
    await change("example", body);
    return "Searched again. Your marks are kept.";
  });
}

function addFiles(files) {
  return cancellable(async () => {
    const wanted = [];
    const refusals = [];
    for (const file of files) {
      try {
        if (file.size > MAX_FILE) throw new Error(`${file.name} is over 24 MB. Crop it to the symbol first.`);
        const example = await exampleOf({ image: await dataUrl(file), file: file.name });
        wanted.push({ ...example, name: file.name.replace(/\.\w+$/, "").slice(0, 200) || "symbol" });
      } catch (error) {
        refusals.push(error.message);
      }
    }
    if (wanted.length) await addSymbols(wanted);
    if (refusals.length) say(refusals.join(" "), "error");
  });
}

function dataUrl(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = () => reject(new Error(`${file.name} cannot be read. Give files, not a folder.`));
    reader.readAsDataURL(file);
  });
}

$("choose").onclick = () => $("file").click();
$("file").onchange = ({ target }) => {
  addFiles([...target.files]);
  target.value = "";
};
$("sketch").onclick = () =>
  edit(null, async (image) => {
    addSymbols([{ ...(await exampleOf({ image, file: "this sketch" })), name: "sketch" }]);
  });
$("edit").onclick = () => {
  const { example, picture, dpi } = chosenSymbol();
  const original = Object.assign(new Image(), { src: picture });
  original.decode().then(() => edit(original, (image) => useExample({ image, example, dpi })), complain);
};
addEventListener("dragover", (event) => event.preventDefault());
for (const [type, carrier] of [["drop", "dataTransfer"], ["paste", "clipboardData"]]) {
  addEventListener(type, (event) => {
    if (!event[carrier].files.length) return;
    event.preventDefault();
    addFiles([...event[carrier].files]);
  });
}
