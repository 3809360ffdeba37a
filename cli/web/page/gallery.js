// Symbols that the server has picked out, from a legend or because they repeat, to name and choose.

import { addSymbols, giveExample } from "./adding.js";
import { post } from "./api.js";
import { $, ask, counted, element, fill, say } from "./dom.js";
import { showPicture } from "./pictures.js";
import { cancellable, complain, inTurn, read, startIfNeeded, symbols } from "./store.js";

const lines = () => [...$("gallery-rows").children].map((line) => [...line.querySelectorAll("input")]);

// Resolves to whether the box held a legend.
export async function readLegend(legend) {
  const rows = await cancellable((signal, doing) => {
    doing("Reading the legend…");
    return post("legend", legend, signal);
  }).catch(complain);
  if (!rows) return false;
  const hint = "Mend the names, and untick what you do not count. The legend and its copies are left out.";
  const described = rows.map((row) => ({ ...row, isTicked: true, remark: row.named ? "" : "No name could be read" }));
  offer("Symbols in this legend", hint, described, legend);
  return true;
}

async function suggest() {
  const groups = await cancellable(async (signal, doing) => {
    doing("Looking for symbols that repeat…");
    return (await inTurn(() => startIfNeeded())) && read("discover", {}, signal);
  }).catch(complain);
  if (!groups) return;
  if (!groups.length) return say("No further symbol repeats on these sheets.");
  const described = groups.map((group) => {
    const where = `${group.count} on ${counted(group.sheets, "sheet")}`;
    return { ...group, isTicked: false, remark: [where, ...group.tags].join(", ") };
  });
  offer("Symbols that repeat, and are not counted yet", "Tick and name those that you want to count.", described);
}

function offer(title, hint, rows, legend = null) {
  $("gallery-title").textContent = title;
  $("gallery").querySelector(".hint").textContent = `${hint} Rows with one name count as one symbol.`;
  $("symbol-names").replaceChildren(...symbols().map(({ name }) => new Option(name)));
  $("gallery-rows").replaceChildren();
  fill($("gallery-rows"), "gallery-row", rows, (_, n) => `${n}`, showRow);
  ask($("gallery"), () => {
    const ticked = lines().flatMap(([tick, name], n) => (tick.checked ? [{ ...rows[n], name: name.value.trim() }] : []));
    if (!ticked.length || ticked.some(({ name }) => !name)) throw new Error("Tick at least one row, and name each that is ticked.");
    count(ticked, legend);
  });
}

function showRow(line, { name, picture, samples = [], isTicked, remark, refusal }) {
  const [tick, field] = line.querySelectorAll("input");
  Object.assign(tick, { checked: isTicked && !refusal, disabled: Boolean(refusal) });
  Object.assign(field, { value: name.slice(0, 200), oninput: () => (tick.checked = !refusal) });
  showPicture(line.querySelector("img"), picture);
  for (const url of samples) showPicture(line.querySelector(".samples").appendChild(element("img", { alt: "" })), url);
  line.querySelector("small").textContent = refusal ?? remark;
}

// A row with the name of a symbol that is counted already becomes one more example of that.
function count(rows, legend) {
  const fresh = [];
  const extras = [];
  for (const [name, named] of Map.groupBy(rows, (row) => row.name)) {
    const examples = named.map(({ example }) => ({ example }));
    const symbol = symbols().find((each) => each.name === name)?.key;
    if (symbol) extras.push(...examples.map((each) => ({ ...each, symbol, also: true })));
    else fresh.push({ name, ...examples[0], like: examples.slice(1) });
  }
  cancellable(async () => {
    if (fresh.length || legend) await addSymbols(fresh, legend);
    for (const extra of extras) await giveExample(extra);
  });
}

$("suggest").onclick = suggest;
$("gallery-all").onclick = () => {
  const ticks = lines().map(([tick]) => tick).filter((tick) => !tick.disabled);
  const wanted = ticks.some((tick) => !tick.checked);
  for (const tick of ticks) tick.checked = wanted;
};
$("gallery-merge").onclick = () => {
  const names = lines().filter(([tick]) => tick.checked).map(([, name]) => name);
  for (const name of names) name.value = names[0].value;
};
