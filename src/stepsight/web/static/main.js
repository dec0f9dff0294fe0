// Turns the mouse, touch and keyboard into requests.

import { byId, element, photoOf, rowOf, stepLabel } from "./common.js";
import { frameBeside, narrow, showFrame, slide, stepOfFilm, stillOf } from "./film.js";
import { openReplacing } from "./replacing.js";
import { openRetouching } from "./retouching.js";
import { connect, enqueue, send, state } from "./server.js";
import { cardOf, doubtfulPhotos, doubtfulStills, fillMenu, render, stillFigure } from "./view.js";

const DOUBLE_CLICK = { milliseconds: 500, pixels: 12 };

const idOf = (element) => element.closest("[data-photo]").dataset.photo;

async function pin(picture, step) {
  await send("pin", { picture, step });
  byId("spoken").textContent = `${photoOf(picture).name}: ${stepLabel(step)}`;
}

const togglePin = (id) => (photoOf(id).pinned ? send("unpin", { picture: id }) : pin(id, photoOf(id).step));

async function move(id, by) {
  await pin(id, state.steps[Math.max(0, rowOf(photoOf(id).step) + by)]?.id ?? null);
  reveal(cardOf(id));
}

function replace(card) {
  const photo = photoOf(idOf(card));
  if (photo.step !== null) openReplacing(photo);
}

function retouch(element) {
  const picture = element.closest(".still") ? stillOf(element) : photoOf(idOf(element));
  if (picture.hasPixels) openRetouching(picture);
}

function reveal(card) {
  card?.focus({ preventScroll: true });
  card?.scrollIntoView({ block: "nearest" });
}

function neighbour(card, by) {
  const all = [...document.querySelectorAll(card.matches(".still") ? ".still" : ".card")];
  reveal(all[all.indexOf(card) + by]);
}

function nextDoubt() {
  const stills = doubtfulStills().map((still) => stillFigure(still.step));
  const queue = [...doubtfulPhotos().map((photo) => cardOf(photo.id)), ...stills];
  reveal(queue[(queue.indexOf(document.activeElement) + 1) % queue.length]);
}

function enlarge(part) {
  const images = [...part.closest("[data-photo], .still").querySelectorAll(".retake .old, .new")];
  const large = (src) => (src.includes("?") ? `${src}&large=true` : src);
  byId("zoom").replaceChildren(...images.map(({ src, alt }) => element("img", { src: large(src), alt })));
  byId("zoom").showModal();
}

async function pick(element, sample) {
  const step = stepOfFilm(element);
  await send("pick", { step, sample });
  if (!element.matches("input")) stillFigure(step).focus({ preventScroll: true });
  byId("spoken").textContent = stillFigure(step).ariaLabel;
}

function toggleStill(element) {
  const { step, pinned, near } = stillOf(element);
  return pinned ? send("unpick", { step }) : pick(element, near);
}

const STILL_KEYS = {
  ArrowUp: (still) => neighbour(still, -1),
  ArrowDown: (still) => neighbour(still, 1),
  ArrowLeft: (still, finely) => pick(still, frameBeside(stillOf(still), -1, finely)),
  ArrowRight: (still, finely) => pick(still, frameBeside(stillOf(still), 1, finely)),
  Enter: toggleStill,
  Delete: (still) => pick(still, null),
  Backspace: (still) => pick(still, null),
  e: retouch,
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
  r: replace,
  e: retouch,
  " ": enlarge,
};
const COMMAND_KEYS = { z: () => send("undo"), s: () => send("save") };

function actionOf({ key: typed, target, ctrlKey, metaKey, altKey, shiftKey }) {
  const key = typed.length === 1 ? typed.toLowerCase() : typed;
  if (altKey || !state) return null;
  if (byId("zoom").open) return key === " " && (() => byId("zoom").close());
  if (document.querySelector("dialog[open]")) return null;
  if (ctrlKey || metaKey) return !shiftKey && COMMAND_KEYS[key];
  if (key === "n" && !target.matches("select")) return nextDoubt;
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

// The first click of a double click can put another picture's button under the second.
let lastClick = null;

function isSecondClick(event) {
  const [before, inQueue] = [lastClick, event.target.closest("#queue")];
  lastClick = event;
  if (!event.detail || event.target.matches("#undo, .earlier, .later")) return false;
  const isSoon = before && event.timeStamp - before.timeStamp < DOUBLE_CLICK.milliseconds;
  const isTap = event.pointerType === "touch" && isSoon; // not every phone counts taps
  const isNear = () => Math.hypot(event.x - before.x, event.y - before.y) < DOUBLE_CLICK.pixels;
  return event.detail > 1 || Boolean(inQueue && isTap && isNear());
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (isSecondClick(event)) return;
  if (target.matches("#undo, #save, #forget")) enqueue(() => send(target.id));
  else if (target.matches(".keep")) enqueue(() => togglePin(idOf(target)));
  else if (target.matches(".remove")) enqueue(() => pin(idOf(target), null));
  else if (target.matches(".swap")) enqueue(() => replace(target));
  else if (target.matches(".edit")) enqueue(() => retouch(target));
  else if (target.matches(".hold")) enqueue(() => toggleStill(target));
  else if (target.matches(".drop")) enqueue(() => pick(target, null));
  else if (target.matches(".earlier, .later")) slide(target.closest(".film"), target.matches(".later") ? 1 : -1);
  else if (target.matches(".to-still button")) reveal(stillFigure(target.value));
  else if (target.closest(".frame")) {
    const sample = Number(target.closest(".frame").value);
    enqueue(() => pick(target, sample));
  } else if (target.matches(".doubt button")) {
    const step = target.value || null;
    enqueue(() => pin(idOf(target), step));
  } else if (target.closest("#zoom, .close")) target.closest("dialog").close();
  else if (target.matches("[data-photo] img, .still img")) enlarge(target);
});

for (const opening of ["pointerdown", "focusin"]) {
  document.addEventListener(opening, ({ target }) => target.matches("select") && fillMenu(target));
}
document.addEventListener("change", ({ target }) => {
  const chosen = target.value;
  enqueue(() => (target.matches("input") ? pick(target, Number(chosen)) : pin(idOf(target), chosen || null)));
});
document.addEventListener("input", ({ target }) => {
  if (target.matches("input")) showFrame(target.closest(".film"), Number(target.value));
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
  if (id !== null && row) enqueue(() => pin(id, row.dataset.step || null));
  endDrag();
});
document.addEventListener("dragend", endDrag);

function endDrag() {
  dragged = null;
  highlight(null);
}

narrow.addEventListener("change", () => document.querySelectorAll(".film").forEach((film) => slide(film, 0)));
connect(render);
