// Turns the mouse, touch and keyboard into requests. The server holds the pins and answers with the whole state.

import { doubtfulStills, frameBeside, showFrame, slide, stepOfFilm, stillOf } from "./film.js";
import { byId, cardOf, doubtful, fillMenu, render, stepLabel, stepValue, stillFigure } from "./view.js";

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
  const all = [...document.querySelectorAll(card.matches(".still") ? ".still" : ".card[tabindex]")];
  reveal(all[all.indexOf(card) + by]);
}

function nextDoubt() {
  const stills = doubtfulStills(state).map((still) => stillFigure(still.step));
  const queue = [...doubtful(state).map((photo) => cardOf(photo.id)), ...stills];
  reveal(queue[(queue.indexOf(document.activeElement) + 1) % queue.length]);
}

function enlarge(element) {
  const { src, alt } = element.closest("[data-photo], .still").querySelector("img");
  Object.assign(byId("zoom").firstElementChild, { src: `${src}&large=true`, alt });
  byId("zoom").showModal();
}

async function pick(element, sample) {
  const step = stepOfFilm(element);
  await send("pick", { step, sample });
  if (!element.matches("input")) stillFigure(step).focus({ preventScroll: true });
  byId("spoken").textContent = stillFigure(step).ariaLabel;
}

function toggleStill(element) {
  const { step, pinned, near } = stillOf(state, element);
  return pinned ? send("unpick", { step }) : pick(element, near);
}

const STILL_KEYS = {
  ArrowUp: (still) => neighbour(still, -1),
  ArrowDown: (still) => neighbour(still, 1),
  ArrowLeft: (still, finely) => pick(still, frameBeside(state, stillOf(state, still), -1, finely)),
  ArrowRight: (still, finely) => pick(still, frameBeside(state, stillOf(state, still), 1, finely)),
  Enter: toggleStill,
  Delete: (still) => pick(still, null),
  Backspace: (still) => pick(still, null),
  " ": enlarge,
};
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
  if (target.matches(".still") && key in STILL_KEYS) {
    return () => STILL_KEYS[key](document.activeElement.closest(".still") ?? target, shiftKey);
  }
  if (target === document.body && key === "ArrowDown" && state.film) return () => reveal(document.querySelector(".still"));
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
  else if (target.matches(".hold")) enqueue(() => toggleStill(target));
  else if (target.matches(".drop")) enqueue(() => pick(target, null));
  else if (target.matches(".earlier, .later")) slide(state, target.closest(".film"), target.matches(".later") ? 1 : -1);
  else if (target.matches(".to-still button")) reveal(stillFigure(Number(target.value)));
  else if (target.closest(".frame")) {
    const sample = Number(target.closest(".frame").value);
    enqueue(() => pick(target, sample));
  } else if (target.matches(".doubt button")) {
    const step = stepValue(target.value);
    enqueue(() => pin(idOf(target), step));
  } else if (target.closest("#zoom")) byId("zoom").close();
  else if (target.matches("[data-photo] img, .still img")) enlarge(target);
});

for (const opening of ["pointerdown", "focusin"]) {
  document.addEventListener(opening, ({ target }) => target.matches("select") && fillMenu(state, target));
}
document.addEventListener("change", ({ target }) => {
  const chosen = stepValue(target.value);
  enqueue(() => (target.matches("input") ? pick(target, chosen) : pin(idOf(target), chosen)));
});
document.addEventListener("input", ({ target }) => {
  if (target.matches("input")) showFrame(state, target.closest(".film"), Number(target.value));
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
