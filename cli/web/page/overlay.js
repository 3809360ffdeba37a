// What is drawn over the sheet: areas, hits in their symbols' colours, changes and found text.

import { app, symbols } from "./store.js";

const COLOURS = {
  review: "#d97706", wrong: "#dc2626", chosen: "#1d4ed8", area: "#475569", label: "#c026d3",
  added: "#16a34a", removed: "#dc2626", moved: "#2563eb", redrawn: "#facc15",
};
const DASHED = [5, 4];

// `at` turns a point on the sheet into one on the canvas. `sketch` is the shape being drawn.
export function drawOverlay(context, at, { faded, sketch }) {
  const here = (items) => (items ?? []).filter(({ sheet }) => sheet === app.sheet.key);
  const grown = (box, by) => {
    const [[x0, y0], [x1, y1]] = [at(box.slice(0, 2)), at(box.slice(2))];
    return [[x0 - by, y0 - by], [x1 + by, y0 - by], [x1 + by, y1 + by], [x0 - by, y1 + by]];
  };
  const paint = (points, colour, { pen = 2, wash = "1c", dashes = [], open = false } = {}) => {
    context.beginPath();
    for (const point of points) context.lineTo(...point);
    if (!open) context.closePath();
    Object.assign(context, { strokeStyle: colour, fillStyle: colour + wash, lineWidth: pen });
    context.setLineDash(dashes);
    context.fill();
    if (pen) context.stroke();
  };
  const write = (text, [x, y], colour) => {
    context.setLineDash([]);
    Object.assign(context, { font: "600 12px system-ui", strokeStyle: "white", fillStyle: colour, lineWidth: 4 });
    context.strokeText(text, x, y - 4);
    context.fillText(text, x, y - 4);
  };

  for (const { name, polygon, left_out } of here(app.takeoff?.areas)) {
    const outline = polygon.map(at);
    paint(outline, COLOURS.area, left_out ? { wash: "38", dashes: DASHED, pen: 1 } : { wash: "00" });
    const top = outline.reduce((a, b) => (b[0] + b[1] < a[0] + a[1] ? b : a));
    write(left_out ? `${name} (left out)` : name, top, COLOURS.area);
  }
  const colours = new Map(symbols().map(({ key, colour }) => [key, colour]));
  for (const { box, status, symbol } of app.onSheet) {
    const isChosen = symbol === app.symbol;
    if (status === "hit" && faded) paint(grown(box, 1), "#ffffff", { pen: 0, wash: "e0" });
    else if (status === "hit") paint(grown(box, 2), colours.get(symbol), { pen: isChosen ? 2.5 : 1.25 });
    else if (isChosen && status === "review") paint(grown(box, 2), COLOURS.review, { dashes: DASHED });
    else if (isChosen) {
      const [a, b, c, d] = grown(box, 2);
      for (const line of [[a, c], [b, d]]) paint(line, COLOURS.wrong, { open: true, pen: 1.5 });
    }
  }
  for (const { redrawn } of app.tab === "changes" ? here(app.takeoff?.revisions) : []) {
    for (const box of redrawn) paint(grown(box, 4), COLOURS.redrawn, { pen: 0, wash: "55" });
  }
  for (const { kind, box, origin } of app.tab === "changes" ? here(app.takeoff?.changes) : []) {
    if (origin) {
      paint(grown(origin, 2), COLOURS.moved, { dashes: DASHED, pen: 1 });
      paint([origin, box].map((each) => at(middle(each))), COLOURS.moved, { dashes: DASHED, open: true });
    }
    paint(grown(box, 7), COLOURS[kind], { pen: 3 });
    write(kind, grown(box, 8)[0], COLOURS[kind]);
  }
  for (const { box } of app.tab === "text" ? here(app.labels) : []) paint(grown(box, 3), COLOURS.label);
  for (const { box } of here([...app.selected.values()])) {
    paint(grown(box, 7), COLOURS.chosen, { pen: 2, wash: "00" });
  }
  if (sketch) paint(sketch.map(at), COLOURS.chosen, { pen: 1 });
}

export const middle = ([x0, y0, x1, y1]) => [(x0 + x1) / 2, (y0 + y1) / 2];
export const corners = ([x0, y0, x1, y1]) => [[x0, y0], [x1, y0], [x1, y1], [x0, y1]];
