// Ties the page to one session on the server, which holds the query, the marks and the undo steps.

import { download, get, post } from "./api.js";
import { edit } from "./editor.js";
import { $, counted, sheetName, showCards, showDetails, showSheets } from "./lists.js";
import { Viewer } from "./viewer.js";

const CARDS = 60; // shown at first, and added by "Show more"
const FIRST_LIMITS = { hit: CARDS, review: CARDS, wrong: CARDS, miss: 10 };
const MAX_FILE = 24e6; // bytes: the server's limit, before base64

let session = null; // its path in the API
let state = { name: null };
let sheets = new Map();
let chosen = null; // the hit whose details are shown
let limits = { ...FIRST_LIMITS };
let queue = Promise.resolve();
let fading = 0;
let sliding = null; // the threshold to send next

const viewer = new Viewer($("viewer"), {
  onBox: (box) => search({ sheet: viewer.sheet.key, box }),
  onHit: (hit) => choose(hit),
});

function say(text, kind = "") {
  clearTimeout(fading);
  Object.assign($("message"), { textContent: text, className: kind, hidden: !text });
  if (kind) fading = setTimeout(say, 7000, "");
}

// Do one thing after another, so that a slow answer never overwrites a later one.
function inTurn(task, doing = "") {
  const turn = queue.then(async () => {
    document.body.classList.add("busy");
    say(doing);
    try {
      say((await task()) ?? "", "done");
    } catch (error) {
      say(error.message[0].toUpperCase() + error.message.slice(1), "error");
    }
    if (queue === turn) document.body.classList.remove("busy");
  });
  queue = turn;
}

async function act(action, body) {
  const before = state;
  state = await post(`${session}/${action}`, body);
  if (action === "search" || state.example !== before.example) {
    chosen = null;
    limits = { ...FIRST_LIMITS };
    $("results").scrollTop = 0;
  }
  if (state.name !== before.name || action === "search") $("name").value = state.name;
  await refresh();
}

function search(body) {
  inTurn(() => act("search", body), "Searching…");
}

function searchFile(file) {
  if (file.size > MAX_FILE) return say("That picture is over 24 MB. Crop it first.", "error");
  const reader = new FileReader();
  reader.onload = () => search({ image: reader.result, name: file.name.replace(/\.\w+$/, "") });
  reader.readAsDataURL(file);
}

function mark(hit, right) {
  const example = state.example;
  inTurn(async () => {
    if (state.example !== example) return; // a search came between, and the number is another's
    await act("mark", { hit: hit.hit, right: hit.right === right ? null : right });
  });
}

// Follow the slider as it moves, and skip the values that it passed while the server was busy.
function slide() {
  const waiting = sliding !== null;
  sliding = Number($("threshold").value);
  $("threshold-value").value = sliding.toFixed(2);
  if (waiting) return;
  inTurn(() => {
    const value = sliding;
    sliding = null;
    return act("threshold", { value });
  });
}

function choose(hit) {
  inTurn(async () => {
    chosen = hit;
    await refresh();
    document.querySelector('.card[aria-current="true"]')?.scrollIntoView({ block: "nearest" });
  });
}

function show(hit) {
  if (viewer.sheet?.key !== hit.sheet) viewer.open(sheets.get(hit.sheet));
  viewer.goTo(hit.box);
  choose(hit);
}

function open(sheet) {
  viewer.open(sheet);
  chosen = null;
  inTurn(refresh);
}

function listSheets() {
  showSheets([...sheets.values()], state.sheets ?? {}, viewer.sheet, open);
}

async function loadSheets() {
  sheets = new Map((await get("sheets")).map((sheet) => [sheet.key, sheet]));
}

async function loadSaved() {
  const names = await get("saved");
  $("saved").replaceChildren(new Option("Saved queries", ""), ...names.map((n) => new Option(n, n)));
  $("saved").disabled = names.length === 0;
}

async function refresh() {
  const started = state.name !== null;
  $("welcome").hidden = started;
  $("query").hidden = $("results").hidden = $("only-hits-label").hidden = !started;
  $("sheet-name").textContent = sheetName(viewer.sheet) || "The index has no sheets";
  if (started) await showResults();
  listSheets();
}

async function showResults() {
  const sections = [...$("results").children];
  const [onSheet, ...lists] = await Promise.all([
    get(`${session}/hits`, { sheet: viewer.sheet?.key }),
    ...sections.map(({ dataset: { band } }) => {
      const order = band === "hit" && $("weakest").checked ? "weakest" : "best";
      return get(`${session}/hits`, { band, order, limit: limits[band] });
    }),
  ]);
  if (lists.flat().some((hit) => !sheets.has(hit.sheet))) await loadSheets();
  chosen = onSheet.find((hit) => hit.hit === chosen?.hit) ?? null;
  viewer.showHits(onSheet, chosen?.hit);
  showDetails(chosen, viewer.sheet, state.weights);
  sections.forEach((section, n) => {
    const total = state.bands[section.dataset.band];
    showCards(section, lists[n], total, chosen?.hit, { onShow: show, onMark: mark });
  });
  const where = counted(Object.keys(state.sheets).length, "sheet");
  $("total").textContent = state.bands.hit ? `${counted(state.bands.hit, "hit")} on ${where}` : "No hit";
  $("example").src = state.example;
  $("undo").disabled = !state.can_undo;
  [$("threshold").min, $("threshold").max] = state.thresholds;
  if (sliding === null) $("threshold").value = $("threshold-value").value = state.threshold.toFixed(2);
}

function setPanning(panning) {
  $("viewer").classList.toggle("pan", panning);
  $("tool-pan").ariaPressed = panning;
  $("tool-box").ariaPressed = !panning;
}

const clicks = {
  "tool-box": () => setPanning(false),
  "tool-pan": () => setPanning(true),
  "zoom-in": () => viewer.zoomBy(1.6),
  "zoom-out": () => viewer.zoomBy(1 / 1.6),
  "zoom-fit": () => viewer.fit(),
  choose: () => $("file").click(),
  again: () => search({ hit: chosen.hit }),
  undo: () => inTurn(() => act("undo")),
  async sketch() {
    const image = await edit(null);
    if (image) search({ image, name: "sketch" });
  },
  async edit() {
    const image = await edit($("example"));
    if (image) search({ image, dpi: state.dpi, name: $("name").value });
  },
  save: () =>
    inTurn(async () => {
      await act("save", { name: $("name").value });
      await loadSaved();
      return `Saved. Rerun it with: ridgefind search --saved '${state.name}'`;
    }),
};
for (const [id, click] of Object.entries(clicks)) $(id).onclick = click;

for (const button of $("exports").children) {
  const path = () => `${session}/export/${button.dataset.kind}`;
  button.onclick = () => inTurn(() => download(path(), { name: $("name").value }), "Exporting…");
}
for (const section of $("results").children) {
  section.querySelector(".more").onclick = () => {
    limits[section.dataset.band] += CARDS;
    inTurn(refresh);
  };
}
$("sheet-filter").oninput = $("only-hits").onchange = listSheets;
$("weakest").onchange = () => inTurn(refresh);
$("threshold").oninput = slide;
$("saved").onchange = ({ target }) => {
  search({ saved: target.value });
  target.value = "";
};
$("file").onchange = ({ target }) => {
  if (target.files.length) searchFile(target.files[0]);
  target.value = "";
};

addEventListener("dragover", (event) => event.preventDefault());
for (const [type, carrier] of [["drop", "dataTransfer"], ["paste", "clipboardData"]]) {
  addEventListener(type, (event) => {
    if (!event[carrier].files.length) return;
    event.preventDefault();
    searchFile(event[carrier].files[0]);
  });
}
addEventListener("keydown", (event) => {
  if ($("editor").open || event.target.matches("#name, #sheet-filter, select")) return;
  if (event.ctrlKey || event.metaKey) {
    if (event.key === "z") $("undo").click();
  } else if (event.key === " " && $("viewer").matches(":hover")) {
    event.preventDefault();
    $("viewer").classList.add("pan");
  } else if (chosen && ["y", "n"].includes(event.key)) {
    mark(chosen, event.key === "y");
  }
});
addEventListener("keyup", (event) => {
  if (event.key === " ") setPanning($("tool-pan").ariaPressed === "true");
});

// A reload finds its session again, with its marks.
inTurn(async () => {
  const earlier = sessionStorage.session && (await get(sessionStorage.session).catch(() => null));
  if (earlier) state = earlier;
  else sessionStorage.session = `sessions/${(await post("sessions")).session}`;
  session = sessionStorage.session;
  await Promise.all([loadSheets(), loadSaved()]);
  if (sheets.size) viewer.open(sheets.values().next().value);
  $("name").value = state.name ?? "";
  await refresh();
});
