// The pad on which an example is sketched, or has its stray parts rubbed out.

import { ask } from "./dom.js";

const SHOWN = 420; // screen pixels of the pad's longer side
const BLANK = 210; // pixels of a sketch
const WIDTHS = { white: 26, black: 8 }; // of the rubber and the pen, in screen pixels

const dialog = document.getElementById("editor");
const pad = document.getElementById("pad");
const context = pad.getContext("2d");
const tool = dialog.querySelector("form").elements.tool;
let original = null;
let strokes = [];

// Edit an image, or a blank pad. `use` gets a data URL; if it refuses that, the pad stays open.
export function edit(image, use) {
  original = image;
  strokes = [];
  pad.width = image?.naturalWidth ?? BLANK;
  pad.height = image?.naturalHeight ?? BLANK;
  pad.style.width = `${(SHOWN * pad.width) / Math.max(pad.width, pad.height)}px`;
  tool.value = image ? "white" : "black";
  paint();
  ask(dialog, () => use(pad.toDataURL("image/png")));
}

function paint() {
  context.fillStyle = "white";
  context.fillRect(0, 0, pad.width, pad.height);
  if (original) context.drawImage(original, 0, 0);
  context.lineCap = context.lineJoin = "round";
  for (const { colour, points } of strokes) {
    context.strokeStyle = colour;
    context.lineWidth = (WIDTHS[colour] * pad.width) / pad.clientWidth;
    context.beginPath();
    context.moveTo(points[0][0] + 0.01, points[0][1]); // so that a click leaves a dot
    for (const point of points) context.lineTo(...point);
    context.stroke();
  }
}

function extend(event) {
  const ratio = pad.width / pad.clientWidth;
  strokes.at(-1).points.push([event.offsetX * ratio, event.offsetY * ratio]);
  paint();
}

pad.addEventListener("pointerdown", (event) => {
  pad.setPointerCapture(event.pointerId);
  strokes.push({ colour: tool.value, points: [] });
  extend(event);
});
pad.addEventListener("pointermove", (event) => {
  if (pad.hasPointerCapture(event.pointerId)) extend(event);
});
document.getElementById("editor-undo").addEventListener("click", () => {
  strokes.pop();
  paint();
});
