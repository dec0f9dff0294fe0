// Turns the mouse, touch and keyboard into requests. The server holds the pins and answers with the whole state.

import { byId, cardOf, doubtful, fillMenu, render, stepLabel, stepValue } from "./view.js";

let state = null;
let pending = Promise.resolve();

// Actions run one after another, so that a quick second key acts on the result of the first.
function enqueue(action) {
  pending = pending.then(action).catch((error) => complain(error.message));
}

async function send(name, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body ?? {}) };
  const response = await fetch(`api/${name}`, name === "state" ? {} : post).catch(() => {
    throw new Error("stepsight serve is no longer running, so nothing was changed.");
  });
  const answer = await response.json();
  if (!response.ok) return complain(answer.detail, answer.changed);
  byId("problem").hidden = true;
  render((state = answer));
}

function complain(message, changed = false) {
  byId("problem-text").textContent = message;
  byId("reread").hidden = !changed;
  byId("problem").hidden = false;
}

const idOf = (element) => Number(element.closest("[data-photo]").dataset.photo);
const photoOf = (id) => state.photos.find((photo) => photo.id === id);

async function pin(id, step) {
  await send("pin", { photo: id, step });
  byId("spoken").textContent = `${photoOf(id).name}: ${stepLabel(state, photoOf(id).step)}`;
}

const togglePin = (id) => (photoOf(id).pinned ? send("unpin", { photo: id }) : pin(id, photoOf(id).step));

async function move(id, by) {
  const row = Math.max(0, (photoOf(id).step ?? state.steps.length) + by);
  await pin(id, row < state.steps.length ? row : null);
  reveal(cardOf(id));
}

function reveal(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function neighbour(card, by) {
  const all = [...document.querySelectorAll(".card[tabindex]")];
  reveal(all[all.indexOf(card) + by]);
}

function nextDoubt() {
  const queue = doubtful(state).map((photo) => cardOf(photo.id));
  reveal(queue[(queue.indexOf(document.activeElement) + 1) % queue.length]);
}

function enlarge(element) {
  const { src, alt } = element.closest("[data-photo]").querySelector("img");
  Object.assign(byId("zoom").firstElementChild, { src: `${src}&large=true`, alt });
  byId("zoom").showModal();
}

const CARD_KEYS = {
  ArrowUp: (card) => move(idOf(card), -1),
  ArrowDown: (card) => move(idOf(card), 1),
  ArrowLeft: (card) => neighbour(card, -1),
  ArrowRight: (card) => neighbour(card, 1),
  Enter: (card) => togglePin(idOf(card)),
  Delete: (card) => pin(idOf(card), null),
  Backspace: (card) => pin(idOf(card), null),
  " ": enlarge,
};
const COMMAND_KEYS = { z: () => send("undo"), s: () => send("save") };

function actionOf({ key, target, ctrlKey, metaKey, altKey, shiftKey }) {
  if (altKey || !state) return null;
  if (byId("zoom").open) return key === " " && (() => byId("zoom").close());
  if (ctrlKey || metaKey) return !shiftKey && COMMAND_KEYS[key.toLowerCase()];
  if (key.toLowerCase() === "n" && !target.matches("select")) return nextDoubt;
  const action = target.matches(".card") && CARD_KEYS[key];
  return action && (() => action(document.activeElement.closest(".card") ?? target));
}

document.addEventListener("keydown", (event) => {
  const action = actionOf(event);
  if (!action) return;
  event.preventDefault();
  enqueue(action);
});

document.addEventListener("click", ({ target }) => {
  if (target.matches("#undo, #save, #reread")) enqueue(() => send(target.id));
  else if (target.matches(".keep")) enqueue(() => togglePin(idOf(target)));
  else if (target.matches(".doubt button")) {
    const step = stepValue(target.value);
    enqueue(() => pin(idOf(target), step));
  } else if (target.closest("#zoom")) byId("zoom").close();
  else if (target.matches("[data-photo] img")) enlarge(target);
});

for (const opening of ["pointerdown", "focusin"]) {
  document.addEventListener(opening, ({ target }) => target.matches("select") && fillMenu(state, target));
}
document.addEventListener("change", ({ target }) => {
  const step = stepValue(target.value);
  enqueue(() => pin(idOf(target), step));
});

let dragged = null;

function highlight(row) {
  document.querySelector(".step.over")?.classList.remove("over");
  row?.classList.add("over");
}

document.addEventListener("dragstart", (event) => {
  if (!event.target.matches?.("[data-photo]")) return;
  dragged = idOf(event.target);
  event.dataTransfer.setData("application/x-stepsight-photo", dragged);
  event.dataTransfer.effectAllowed = "move";
});
document.addEventListener("dragover", (event) => {
  const row = dragged === null ? null : event.target.closest(".step");
  highlight(row);
  if (row) event.preventDefault();
});
document.addEventListener("drop", (event) => {
  const [id, row] = [dragged, event.target.closest(".step")];
  event.preventDefault();
  if (id !== null && row) enqueue(() => pin(id, stepValue(row.dataset.step)));
  endDrag();
});
document.addEventListener("dragend", endDrag);

function endDrag() {
  dragged = null;
  highlight(null);
}

enqueue(() => send("state"));
