// The take-off's symbols, and the settings of the one that is being checked.

import { $, counted, fill, number, savingField } from "./dom.js";
import { app, change, changeInTurn, choose, chosenSymbol, inTurn, read, refresh, symbols, view } from "./store.js";

let sliding = null; // the threshold to send next

const showName = savingField($("name"), (name, symbol) => changeInTurn("name", { symbol, name }, { steady: true }));

function show() {
  fill($("symbols"), "symbol", symbols(), ({ key }) => key, (row, { key, name, colour, picture, bands }) => {
    row.style.setProperty("--symbol", colour);
    setSource(row.querySelector("img"), picture);
    row.querySelector("span").textContent = name;
    row.querySelector("i").textContent = bands.review ? `${number(bands.review)} to review` : "";
    row.querySelector("b").textContent = number(bands.hit);
    if (key === app.symbol && row.ariaCurrent !== "true") row.scrollIntoView({ block: "nearest" });
    row.ariaCurrent = key === app.symbol;
    row.onclick = () => {
      choose(key);
      inTurn(refresh);
    };
  });
  const symbol = chosenSymbol();
  const sheets = Object.keys(app.takeoff?.sheets ?? {});
  $("total").textContent = symbol ? `${counted(app.takeoff.total, "hit")} on ${counted(sheets.length, "sheet")}` : "";
  $("welcome").hidden = Boolean(symbol);
  $("checking").hidden = !symbol;
  if (!symbol) return;
  showName(symbol.key, symbol.name);
  $("letters-label").hidden = symbol.letters === null;
  $("letters").checked = symbol.letters;
  $("colour").value = symbol.colour;
  $("advice").hidden = symbol.bands.hit > 0;
  [$("threshold").min, $("threshold").max] = app.takeoff.thresholds;
  if (sliding === null) $("threshold").value = $("threshold-value").value = symbol.threshold.toFixed(2);
}

function setSource(image, url) {
  if (image.getAttribute("src") !== url || (image.complete && !image.naturalWidth)) image.src = url;
}

// Follow the slider as it moves, and skip the values that it passed while the server was busy.
async function slide() {
  const [symbol, isWaiting] = [app.symbol, sliding !== null];
  sliding = Number($("threshold").value);
  $("threshold-value").value = sliding.toFixed(2);
  if (isWaiting) return;
  const worked = await inTurn(() => {
    const value = sliding;
    sliding = null;
    return change("threshold", { symbol, value });
  });
  if (worked) return;
  sliding = null;
  show();
}

async function showExample() {
  const { key, example, letters } = chosenSymbol() ?? {};
  const wanted = `${example} ${letters}`;
  if (!key || $("example").dataset.of === wanted) return;
  $("example").src = (await read("symbol", { symbol: key })).picture;
  $("example").dataset.of = wanted;
}

view(show);
view(showExample);
$("letters").onchange = ({ target: { checked } }) => {
  const symbol = app.symbol;
  inTurn(() => change("letters", { symbol, letters: checked }), "Searching…");
};
$("threshold").oninput = slide;
$("colour").onchange = ({ target }) => changeInTurn("colour", { symbol: app.symbol, colour: target.value }, { steady: true });
$("remove").onclick = ({ detail }) => {
  if (detail > 1) return; // the second half of a double click
  const { key, name } = chosenSymbol();
  inTurn(async () => {
    await change("remove", { symbol: key });
    return `Removed ${name}. Undo brings it back.`;
  });
};
