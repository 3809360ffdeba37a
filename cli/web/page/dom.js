// Small helpers for building the page. Names from drawings and users only ever become text.

export const $ = (id) => document.getElementById(id);
export const number = (n) => n.toLocaleString("en");
export const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const sheetName = (sheet) => (sheet ? `${sheet.name}, page ${sheet.page}` : "");
export const sentence = (text) => text.replace(/^[a-z]+ /, (word) => word[0].toUpperCase() + word.slice(1));
export const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

let fading = 0;

export function say(text, kind = "done") {
  clearTimeout(fading);
  Object.assign($("message"), { textContent: sentence(text), className: kind, hidden: !text });
  if (text && kind !== "doing") fading = setTimeout(say, kind === "error" ? 12_000 : 6000, "");
}

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function link(text, onclick) {
  return element("button", { className: "link", textContent: text, onclick });
}

export function fillTable(table, rows) {
  const row = (cells) => element("tr", {}, ...cells.map((cell) => element("td", {}, cell)));
  table.replaceChildren(...rows.map(row));
}

// Make a container's children match `items`. An element that stays is not touched, so it keeps
// its picture and the focus.
export function fill(container, template, items, keyOf, update) {
  const keys = items.map(keyOf);
  const wanted = new Set(keys);
  for (const child of [...container.children]) if (!wanted.has(child.dataset.key)) child.remove();
  const present = new Map([...container.children].map((child) => [child.dataset.key, child]));
  items.forEach((item, n) => {
    const child = present.get(keys[n]) ?? $(template).content.firstElementChild.cloneNode(true);
    child.dataset.key = keys[n];
    if (container.children[n] !== child) container.insertBefore(child, container.children[n] ?? null);
    update(child, item, n);
  });
}

// Show a dialog until `submit` succeeds. If it fails, the dialog stays as it is, and says why.
export function ask(dialog, submit) {
  const refusal = dialog.querySelector(".refusal");
  const button = dialog.querySelector(".primary");
  refusal.textContent = "";
  dialog.querySelector(".close").onclick = () => dialog.close();
  dialog.querySelector("form").onsubmit = async (event) => {
    event.preventDefault();
    button.disabled = true;
    try {
      await submit(event.target.elements);
      dialog.close();
    } catch (error) {
      refusal.textContent = sentence(error.message);
    }
    button.disabled = false;
  };
  dialog.showModal();
}

// A text field that saves what is typed when it is left, and keeps it through a reload until then.
export function savingField(input, save) {
  const draft = `draft ${input.id}`;
  input.oninput = () => (sessionStorage[draft] = JSON.stringify([input.dataset.of, input.value]));
  input.onkeydown = (event) => event.key === "Enter" && input.blur();
  input.onblur = async () => {
    const typed = sessionStorage[draft];
    if (!typed) return;
    await save(input.value, input.dataset.of);
    if (sessionStorage[draft] === typed) delete sessionStorage[draft];
    if (!sessionStorage[draft]) input.value = input.dataset.saved;
  };
  return (of, value) => {
    const [draftOf, typed] = JSON.parse(sessionStorage[draft] ?? "[]");
    const isRestored = draftOf === of && input.dataset.of === undefined;
    Object.assign(input.dataset, { of, saved: value });
    const shown = draftOf === of ? typed : value;
    if (input.value !== shown) input.value = shown;
    if (isRestored) input.onblur();
  };
}
