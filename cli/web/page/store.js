// What the page shows, and the one way in which it changes a take-off. The server saves each change.

import { get, post } from "./api.js";
import { $, say } from "./dom.js";

const BEHIND =
  "This take-off was changed in another tab, or its drawings were. The page is up to date now, " +
  "so check it and try again.";

export const app = {
  takeoff: null, // the server's state of it; null until there is a first symbol
  opened: 0, // goes up when another take-off is opened, so that a late search stays out of it
  sheets: new Map(),
  archive: { edition: null, left_out: [] },
  symbol: null, // the key of the symbol that is being checked
  sheet: null,
  onSheet: [], // the hits of all symbols on the open sheet
  labels: [], // what a text search found
  selected: new Map(), // hits of the chosen symbol, by `hitId`
  tab: "symbols",
};

export const hitId = (hit) => `${hit.sheet} ${hit.box}`;
export const symbols = () => app.takeoff?.symbols ?? [];
export const chosenSymbol = () => symbols().find((symbol) => symbol.key === app.symbol);

const views = [];
let queue = Promise.resolve();
let pending = 0;
let era = 0; // goes up when the take-off changes under the user, which voids the changes they had queued
let askedIn = 0; // the era in which the running task was asked for

// Register a function that brings one part of the page up to date.
export function view(show) {
  views.push(show);
}

// `how.steady` keeps the cards of hits where they are.
export async function refresh(how = {}) {
  if (!chosenSymbol()) choose(symbols()[0]?.key ?? null);
  if (!app.sheets.has(app.sheet?.key)) {
    const revision = app.takeoff?.revisions.find(({ old }) => old === app.sheet?.key);
    app.sheet = app.sheets.get(revision?.sheet) ?? app.sheets.values().next().value ?? null;
  }
  app.sheet &&= app.sheets.get(app.sheet.key);
  app.onSheet = app.takeoff && app.sheet ? await read("sheet", { sheet: app.sheet.key }) : [];
  await Promise.all(views.map((show) => show(how)));
}

export function choose(symbol) {
  if (app.symbol !== symbol) app.selected.clear();
  app.symbol = symbol;
}

export function read(what, body, signal) {
  return post(`takeoff/${what}`, { takeoff: app.takeoff.takeoff, ...body }, signal);
}

// The state that the user saw when they asked for the running task.
export function seen() {
  return { takeoff: app.takeoff.takeoff, version: askedIn === era ? app.takeoff.version : "earlier" };
}

export async function startIfNeeded(name) {
  app.takeoff ??= await post("takeoffs", { name });
}

export async function change(action, body, how) {
  await startIfNeeded();
  app.takeoff = await post(`takeoff/${action}`, { ...body, ...seen() });
  await refresh(how);
}

// Take the index and a take-off as the server now has them. The name null starts a new one.
export async function load(name = app.takeoff?.takeoff ?? null, signal = null) {
  const before = app.takeoff;
  const archive = await get("archive");
  const isReindexed = archive.edition !== app.archive.edition;
  if (isReindexed) app.sheets = new Map((await get("sheets")).map((sheet) => [sheet.key, sheet]));
  app.archive = archive;
  try {
    app.takeoff = name === null ? null : await post("takeoff/state", { takeoff: name }, signal);
  } catch (error) {
    if (error.status === 410) app.takeoff = null;
    throw error;
  } finally {
    const steady = !isReindexed && before?.version === app.takeoff?.version;
    if (!steady) {
      era++;
      app.selected.clear();
    }
    await refresh({ steady });
  }
}

export async function whileBusy(task) {
  document.body.classList.toggle("busy", ++pending);
  try {
    return await task();
  } finally {
    document.body.classList.toggle("busy", --pending);
  }
}

export function complain(error) {
  if (error.name === "AbortError") say("Cancelled.");
  else say(error.status === 409 ? BEHIND : error.message, "error");
}

// Do one thing after another, so that a slow answer never overwrites a later one.
// A task may return a message. `inTurn` reports a failure itself, and resolves to whether it worked.
export function inTurn(task, doing = "") {
  const asked = era;
  const turn = async () => {
    if (doing) say(doing, "doing");
    try {
      askedIn = asked;
      const message = await task();
      if (doing || typeof message === "string") say(typeof message === "string" ? message : "");
      return true;
    } catch (error) {
      if ([404, 409, 410].includes(error.status)) await load().catch(() => {});
      complain(error);
      return false;
    }
  };
  return whileBusy(() => (queue = queue.then(turn)));
}

export const changeInTurn = (action, body, how) => inTurn(() => change(action, body, how));

const jobs = new Map(); // what each long task is doing, by the controller that cancels it

// Run a long task with a Cancel button. It gets a signal, and a function to say what it is doing.
export function cancellable(task) {
  const controller = new AbortController();
  const show = () => {
    $("working").hidden = !jobs.size;
    $("working").firstElementChild.textContent = [...jobs.values()].at(-1) ?? "";
  };
  return whileBusy(async () => {
    try {
      return await task(controller.signal, (doing) => show(jobs.set(controller, doing)));
    } finally {
      show(jobs.delete(controller));
    }
  });
}

export function cancelAll() {
  for (const controller of jobs.keys()) controller.abort();
}
