// What the chosen symbol's marks teach. It is shown, and changes nothing until the user takes it.

import { select } from "./cards.js";
import { $, fill, number } from "./dom.js";
import { showPicture } from "./pictures.js";
import { openSheet } from "./sheets.js";
import { changeInTurn, chosenSymbol, hitId, read, view } from "./store.js";

const SHOWN = 60; // of those to add, and of those to drop

view(async () => {
  const { key, offer = {} } = chosenSymbol() ?? {};
  const sides = ["add", "drop"].filter((side) => offer[side]);
  const lists = await Promise.all(sides.map((status) => read("hits", { symbol: key, status, limit: SHOWN })));
  const words = { add: "more like these", drop: "to drop" };
  $("offer").hidden = !sides.length;
  $("offer").querySelector("p").textContent = `Your marks suggest ${sides.map((side) => `${number(offer[side])} ${words[side]}`).join(", and ")}.`;
  fill($("offered"), "offered-hit", lists.flat(), hitId, (button, hit) => {
    const isDropped = hit.status === "hit";
    showPicture(button.querySelector("img"), hit.thumbnail);
    button.querySelector("b").textContent = isDropped ? "−" : "+";
    button.className = isDropped ? "drop" : "add";
    button.title = `To ${button.className}. Click to see it, and to mark it yourself.`;
    button.onclick = () => {
      select([hit]);
      openSheet(hit.sheet, hit.box);
    };
  });
});

$("take").onclick = () => $("offer").hidden || changeInTurn("take-offer", { symbol: chosenSymbol().key }, { steady: true });
