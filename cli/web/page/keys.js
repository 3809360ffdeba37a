// The keyboard.

import { cardsAcross, markByKey, select, step } from "./cards.js";
import { $ } from "./dom.js";
import { cancelAll } from "./store.js";
import { abandon, closePolygon, holdToPan, setTool } from "./tools.js";

const TOOL_KEYS = { s: "symbol", l: "legend", a: "area", m: "missed", v: "select" };
const ACTIONS = {
  y: () => markByKey(true),
  n: () => markByKey(false),
  delete: () => markByKey(false),
  t: () => $("take").click(),
  f: () => $("fade").click(),
  arrowright: () => step(1),
  arrowleft: () => step(-1),
  arrowdown: () => step(cardsAcross()),
  arrowup: () => step(-cardsAcross()),
};

// Space goes to the sheet, even from a text field, if the pointer has moved there since the last key.
let isPointing = false;
$("viewer").addEventListener("pointermove", () => (isPointing = true));
$("viewer").addEventListener("pointerleave", () => (isPointing = false));

addEventListener("keydown", (event) => {
  const key = event.key?.toLowerCase();
  const isTyping = event.target.matches('input:not([type="checkbox"], [type="radio"], [type="range"], [type="color"])');
  const dialog = document.querySelector("dialog[open]");
  if (event.ctrlKey || event.metaKey) {
    if (key !== "z" || event.shiftKey || isTyping || (dialog && dialog.id !== "editor")) return;
    event.preventDefault();
    $(dialog ? "editor-undo" : "undo").click();
  } else if (dialog || event.altKey) {
    return;
  } else if (key === " " && (isPointing || (!isTyping && $("viewer").matches(":hover")))) {
    event.preventDefault();
    $("viewer").focus();
    holdToPan(true);
  } else if (key === "escape") {
    if (!abandon()) $("working").hidden ? select([]) : cancelAll();
  } else if (isTyping) {
    isPointing = false;
  } else if (key === "enter" && event.target === $("viewer")) {
    event.preventDefault();
    closePolygon();
  } else if (key in TOOL_KEYS && !event.target.matches("select")) {
    setTool(TOOL_KEYS[key]);
  } else if (key in ACTIONS && !event.target.matches('select, [type="range"]')) {
    event.preventDefault();
    ACTIONS[key]();
  }
});
addEventListener("keyup", ({ key }) => key === " " && holdToPan(false));
addEventListener("blur", () => holdToPan(false));
