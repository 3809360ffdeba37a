// The tabs beside the symbols: totals, areas and filters, a revision's changes, and text search.

import { get } from "./api.js";
import { $, counted, fill, fillTable, link, number, sentence, sheetName, sum } from "./dom.js";
import { openSheet } from "./sheets.js";
import { app, change, changeInTurn, inTurn, read, refresh, symbols, view } from "./store.js";

const MOST_ROWS = 500;

const nameOf = (key) => sheetName(app.sheets.get(key));

// The parts of a split are the columns while they are fewer than the symbols, and else the rows.
async function showTotals() {
  const by = $("split").value;
  $("fold").hidden = by !== "tag";
  const empty = { parts: [], rows: [], note: "There is nothing to total yet. Count a symbol first." };
  const { parts, rows, note } = symbols().length ? await read("totals", { by, fold: $("fold").value }) : empty;
  const sums = parts.map((_, n) => sum(rows.map(([, numbers]) => numbers[n])));
  let table = [
    ["", ...parts, "Total"],
    ...[...rows, ["Total", sums]].map(([name, numbers]) => [name, ...[...numbers, sum(numbers)].map(number)]),
  ];
  if (parts.length > Math.max(3, rows.length)) table = table[0].map((_, n) => table.map((row) => row[n]));
  const hidden = table.splice(MOST_ROWS, table.length - MOST_ROWS - 1).length;
  const more = hidden ? ` The workbook has the other ${counted(hidden, "row")}.` : "";
  $("totals-note").textContent = sentence(note ?? "") + more;
  fillTable($("totals"), rows.length ? table : []);
}

function showAreas() {
  const areas = app.takeoff?.areas ?? [];
  fill($("areas"), "area", areas, (_, n) => `${n}`, (row, { name, sheet, polygon, left_out }, area) => {
    const [title, tick] = row.querySelectorAll("input");
    [title.value, tick.checked] = [name, left_out];
    title.onchange = tick.onchange = () => changeInTurn("change-area", { area, name: title.value, left_out: tick.checked });
    row.querySelector(".drop").onclick = ({ detail }) => detail < 2 && changeInTurn("remove-area", { area });
    const sides = [Math.min, Math.max].flatMap((pick) => [0, 1].map((axis) => pick(...polygon.map((at) => at[axis]))));
    Object.assign(row.querySelector(".link"), { textContent: nameOf(sheet), onclick: () => openSheet(sheet, sides) });
  });
  if ($("scope").contains(document.activeElement)) return;
  for (const [name, value] of Object.entries(app.takeoff?.filters ?? { paths: [], skip_paths: [], text: "", same_colour: false })) {
    const field = $("scope").elements[name];
    if (field.type === "checkbox") field.checked = value;
    else field.value = Array.isArray(value) ? value.join("; ") : value ?? "";
  }
}

async function showChanges() {
  const { changes = [], revisions = [] } = app.takeoff ?? {};
  const totals = ["added", "removed", "moved"].map((kind) => `${changes.filter((each) => each.kind === kind).length} ${kind}`);
  $("changes-summary").textContent = revisions.length
    ? `${counted(revisions.length, "sheet")} revised: ${totals.join(", ")}. On the sheet, yellow shows all that was redrawn.`
    : "No counted sheet has been revised.";
  fillTable($("changes"), changes.slice(0, MOST_ROWS).map(({ kind, symbol, text, sheet, box }) => {
    return [link(kind, () => openSheet(sheet, box)), [symbol, text].filter(Boolean).join(" "), nameOf(sheet)];
  }));
  const earlier = (app.takeoff ? await read("counted") : []).filter(({ key }) => key !== app.sheet?.key);
  $("revised").replaceChildren(new Option("It revises…", ""), ...earlier.map((each) => new Option(sheetName(each), each.key)));
}

async function findText({ text, fold }) {
  const { count, labels, totals, note } = await get("labels", { text: text.value, fold: fold.value });
  const found = count ? `${counted(count, "label")}.` : "No label matches. A * stands for any text, as in FT-*.";
  const part = count > labels.length ? ` The first ${number(labels.length)} are listed.` : "";
  $("labels-summary").textContent = found + part + (note ? ` ${note}.` : "");
  $("label-totals").hidden = !count;
  fillTable($("label-totals").querySelector("table"), totals.map(([tag, total]) => [tag, number(total)]));
  fillTable($("labels"), labels.map(({ text, sheet, box }) => [link(text, () => openSheet(sheet, box)), nameOf(sheet)]));
  app.labels = labels;
  if (count) openSheet(labels[0].sheet, count === 1 ? labels[0].box : null);
}

function onSubmit(form, task, doing) {
  form.onsubmit = (event) => {
    event.preventDefault();
    inTurn(() => task(form.elements), doing);
  };
}

view(() => {
  for (const tab of $("tabs").children) tab.ariaSelected = tab.dataset.tab === app.tab;
  for (const panel of document.querySelectorAll("[data-panel]")) panel.hidden = panel.dataset.panel !== app.tab;
  const changes = app.takeoff?.changes.length;
  document.querySelector('[data-tab="changes"]').textContent = changes ? `Changes (${number(changes)})` : "Changes";
  return { totals: showTotals, areas: showAreas, changes: showChanges }[app.tab]?.();
});
for (const tab of $("tabs").children) {
  tab.onclick = () => {
    app.tab = tab.dataset.tab;
    inTurn(() => refresh({ steady: true }));
  };
}
$("split").onchange = $("fold").onchange = () => inTurn(showTotals);
onSubmit($("find-text"), findText);
onSubmit($("revise"), () => change("revise", { old: $("revised").value, sheet: app.sheet.key }), "Comparing the sheets…");
onSubmit($("scope"), ({ paths, skip_paths, text, same_colour }) => {
  const globs = (input) => input.value.split(";").map((glob) => glob.trim()).filter(Boolean);
  return change("filters", { paths: globs(paths), skip_paths: globs(skip_paths), text: text.value, same_colour: same_colour.checked });
}, "Searching…");
