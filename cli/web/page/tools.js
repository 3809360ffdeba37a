// The sheet's toolbar, and what a click or a dragged box does with each tool.

import { addSymbol } from "./adding.js";
import { select } from "./cards.js";
import { $, ask, say, sheetName } from "./dom.js";
import { readLegend } from "./gallery.js";
import { corners, drawOverlay, middle } from "./overlay.js";
import { holdPictures } from "./pictures.js";
import { app, change, changeInTurn, chosenSymbol, inTurn, load, view } from "./store.js";
import { Viewer } from "./viewer.js";

const REACH = 6; // screen pixels by which a click may miss

const TOOLS = {
  symbol: { hint: "Drag a box round a symbol to count it. Click a hit to check it.", onBox: boxSymbol },
  legend: { hint: "Drag a box round the legend, with its symbols and their names.", onBox: boxLegend },
  area: {
    hint: "Drag a rectangle, or click each corner and then the first. Esc starts again.",
    onBox: (box) => nameArea(corners(box)),
    onClick: addCorner,
  },
  missed: {
    hint: "Click or box a missed symbol. It counts for the symbol chosen on the right.",
    onBox: (box) => addMissed({ box }),
    onClick: (point) => addMissed({ point }),
  },
  select: { hint: "Drag a box round hits, and mark them together. Shift adds more.", onBox: selectIn },
  pan: { hint: "Drag to move the sheet." },
};

let tool = "symbol";
let polygon = []; // the corners so far of an area that is being outlined
let hadFailed = false;

export const viewer = new Viewer($("viewer"), {
  onBox: (box, event) => TOOLS[tool].onBox(box, event),
  onClick: (point, event) => (TOOLS[tool].onClick ?? selectAt)(point, event),
  onDraw(context, at, box) {
    const sketch = box ? corners(box) : polygon.length ? [...polygon, viewer.pointer] : null;
    drawOverlay(context, at, { faded: $("fade").ariaPressed === "true", sketch });
  },
  onTiles({ loading, failed }) {
    holdPictures(loading);
    $("loading").className = failed ? "failed" : "";
    const trouble = "The server does not answer, so this sheet is incomplete. Trying again…";
    $("loading").textContent = failed ? trouble : loading ? "Loading…" : "";
    if (hadFailed && !failed) inTurn(() => load());
    hadFailed = failed;
  },
});

export function setTool(name) {
  tool = name;
  abandon();
  for (const button of $("tools").children) button.ariaPressed = button.dataset.tool === name;
  $("tool-hint").textContent = TOOLS[name].hint;
  holdToPan(false);
}

export function holdToPan(held) {
  $("viewer").classList.toggle("pan", held || tool === "pan");
}

// Drop the shape that is being drawn, and say whether there was one.
export function abandon() {
  const had = viewer.cancelDrag() || polygon.length > 0;
  polygon = [];
  viewer.redraw();
  return had;
}

export function closePolygon() {
  if (polygon.length >= 3) nameArea(polygon);
}

function boxSymbol(box) {
  addSymbol({ sheet: app.sheet.key, box }, "symbol");
}

async function boxLegend(box) {
  if (await readLegend({ sheet: app.sheet.key, box })) setTool("symbol");
}

function addCorner(point) {
  const isAt = (corner) => Math.hypot(corner[0] - point[0], corner[1] - point[1]) * viewer.zoom < REACH;
  if (polygon.length && (isAt(polygon[0]) || isAt(polygon.at(-1)))) closePolygon();
  else polygon.push(point);
}

function nameArea(outline) {
  const sheet = app.sheet.key;
  const names = new Set(app.takeoff?.areas.map(({ name }) => name));
  $("area-names").replaceChildren(...[...names].map((name) => new Option(name)));
  $("new-area").querySelector("form").reset();
  $("new-area").onclose = abandon;
  ask($("new-area"), ({ title, left_out }) => {
    changeInTurn("add-area", { sheet, polygon: outline, name: title.value, left_out: left_out.checked });
  });
}

function addMissed(where) {
  const symbol = chosenSymbol();
  if (!symbol) return say("Count a symbol first: choose Symbol, and drag a box round one.", "error");
  const hits = [{ sheet: app.sheet.key, ...where }];
  inTurn(async () => {
    const before = chosenSymbol().bands.hit;
    await change("mark", { symbol: symbol.key, hits, right: true });
    if (chosenSymbol().bands.hit > before) return `Counted as ${symbol.name}.`;
    return "That spot is counted already, or lies in an area that is left out.";
  });
}

const isDrawn = (hit) => hit.status === "hit" || hit.symbol === app.symbol;

function selectAt([x, y], event) {
  const near = app.onSheet.filter(isDrawn).filter(({ box: [x0, y0, x1, y1] }) => {
    return Math.max(x0 - x, x - x1, y0 - y, y - y1) * viewer.zoom < REACH;
  });
  const distance = ({ box }) => Math.hypot(middle(box)[0] - x, middle(box)[1] - y);
  const [hit] = near.sort((a, b) => distance(a) - distance(b));
  select(hit ? [hit] : [], { symbol: hit?.symbol, add: event.shiftKey || event.ctrlKey });
}

// The chosen symbol's hits in a box or, if it has none there, those of another symbol.
function selectIn([x0, y0, x1, y1], event) {
  const inside = app.onSheet.filter(isDrawn).filter(({ box }) => {
    const [x, y] = middle(box);
    return x0 <= x && x <= x1 && y0 <= y && y <= y1;
  });
  const symbol = (inside.find((hit) => hit.symbol === app.symbol) ?? inside[0])?.symbol;
  select(inside.filter((hit) => hit.symbol === symbol), { symbol, add: event.shiftKey });
}

function showSheet(box) {
  if (viewer.sheet?.key !== app.sheet?.key) abandon();
  viewer.open(app.sheet);
  if (box) viewer.goTo(box);
  $("sheet-name").textContent = sheetName(app.sheet);
}

view(() => showSheet());
addEventListener("sheet", ({ detail }) => showSheet(detail));
for (const button of $("tools").children) button.onclick = () => setTool(button.dataset.tool);
$("zoom-in").onclick = () => viewer.zoomBy(1.6);
$("zoom-out").onclick = () => viewer.zoomBy(1 / 1.6);
$("zoom-fit").onclick = () => viewer.fit();
$("fade").onclick = () => {
  $("fade").ariaPressed = $("fade").ariaPressed !== "true";
  viewer.redraw();
};
setTool(tool);
