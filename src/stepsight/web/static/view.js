// Draws the state. Text from the guide and names of files only ever go into textContent.

import { doubtfulStills, drawFilm, newFilm } from "./film.js";

export const byId = (id) => document.getElementById(id);

const cards = new Map();
const doubts = new Map();
const films = new Map();
let rows = [];
let reading = null;

const PHOTO_NOTES = {
  some: "Pick a step or drag a photo; the rest follow.",
  none: "No photo is in doubt. Look them over, drag any that is wrong, and save.",
};
const FILM_NOTES = {
  some: "Pin a still or pick another frame; the rest follow.",
  none: "No still is in doubt. Look them over, pick other frames where you like, and save.",
};

const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
const percent = (share) => `${Math.round(share * 100)}%`;

export const cardOf = (id) => cards.get(id);
export const stillFigure = (step) => films.get(step)?.querySelector(".still");
export const stepValue = (value) => (value === "" ? null : Number(value));
export const stepName = (state, step) => (step === null ? "No step" : `Step ${state.steps[step].number}`);
export const stepLabel = (state, step) =>
  step === null ? "No step" : `${state.steps[step].number}. ${state.steps[step].title}`;
export const doubtful = (state) => state.photos.filter((p) => p.doubtful).sort((a, b) => a.confidence - b.confidence);

export function render(state) {
  if (state.reading !== reading) build(state);
  const focused = document.activeElement?.closest(".card");
  for (const photo of state.photos) drawCard(state, photo);
  rows.forEach((row, index) => {
    const step = index < state.steps.length ? index : null;
    const here = [...state.shown, ...state.photos].filter((photo) => photo.step === step);
    row.querySelector(".photos").replaceChildren(...here.map((photo) => cards.get(photo.id)));
  });
  focused?.focus({ preventScroll: true });

  for (const film of films.values()) drawFilm(state, film);

  const queue = [
    ...doubtful(state).map((photo) => drawDoubt(state, photo)),
    ...doubtfulStills(state).map((still) => stillDoubt(state, still)),
  ];
  byId("queue").replaceChildren(...queue);
  const notes = state.photos.length ? PHOTO_NOTES : FILM_NOTES;
  byId("queue-note").textContent = queue.length ? notes.some : notes.none;
  byId("summary").textContent = [`${queue.length} to check`, ...counts(state), state.file].join(" · ");
  byId("undo").disabled = !state.canUndo;
  byId("save").disabled = state.saved;
  byId("save").textContent = state.saved ? "Saved" : "Save";
}

function* counts({ photos, film }) {
  const placed = photos.filter((photo) => photo.step !== null && photo.repeats === null).length;
  if (photos.length || !film) yield `${placed} of ${photos.length} placed`;
  if (film) yield `${film.stills.filter((still) => still.sample !== null).length} of ${film.stills.length} stills`;
}

function build(state) {
  reading = state.reading;
  document.title = `${state.title} · stepsight`;
  byId("title").textContent = state.title;
  cards.clear();
  doubts.clear();
  for (const photo of [...state.shown, ...state.photos]) cards.set(photo.id, newCard(photo));
  for (const photo of state.shown) {
    const card = cards.get(photo.id);
    Object.assign(card, { className: "card shown", draggable: false });
    card.removeAttribute("tabindex");
    card.querySelector(".badge").textContent = "In the page";
    card.querySelectorAll("select, button").forEach((control) => control.remove());
  }
  const leftOut = { number: "–", title: "No step", text: "These photos stay out of the page." };
  const parts = [];
  rows = [...state.steps, leftOut].map((step, index) => {
    const row = copyOf("step-template");
    row.dataset.step = step === leftOut ? "" : index;
    row.querySelector(".number").textContent = step.number;
    [row.querySelector("h2").textContent, row.querySelector("p").textContent] = headAndRest(step);
    if (step.section) {
      parts.push(Object.assign(document.createElement("h2"), { className: "section", textContent: step.section }));
    }
    parts.push(row);
    return row;
  });
  byId("steps").replaceChildren(...parts);

  films.clear();
  for (const { step } of state.film?.stills ?? []) films.set(step, newFilm(copyOf("film-template")));
  for (const [step, film] of films) rows[step].append(film);
  const filmOnly = Boolean(state.film) && !state.photos.length;
  document.body.classList.toggle("film-only", filmOnly);
  byId("photo-keys").hidden = rows.at(-1).hidden = filmOnly;
  byId("film-keys").hidden = !state.film;
}

// A step without a heading is titled by the start of its text, which need not stand twice.
function headAndRest({ title, text }) {
  const start = title.replace(/…$/, "");
  const rest = text.startsWith(start) ? text.slice(start.length) : null;
  if (rest !== null && start !== title) return [title, `…${rest.trim()}`];
  return [title, rest !== null && /^([.:。\n]|$)/.test(rest) ? rest.slice(1).trim() : text];
}

function showing(photo, template) {
  const element = copyOf(template);
  element.dataset.photo = photo.id;
  Object.assign(element.querySelector("img"), { src: `photos/${photo.id}?reading=${reading}`, alt: photo.name });
  return element;
}

function newCard(photo) {
  const card = showing(photo, "card-template");
  Object.assign(card.querySelector(".name"), { textContent: photo.name, title: photo.name });
  card.querySelector("select").ariaLabel = `Step of ${photo.name}`;
  return card;
}

function drawCard(state, photo) {
  const card = cards.get(photo.id);
  const spare = photo.repeats !== null;
  const badge = photo.pinned ? "Pinned" : spare ? "Spare shot" : percent(photo.confidence) + (photo.doubtful ? " ?" : "");
  card.classList.toggle("pinned", photo.pinned);
  card.classList.toggle("doubtful", photo.doubtful);
  card.classList.toggle("spare", spare);
  card.classList.toggle("moved", "at" in card.dataset && card.dataset.at !== String(photo.step));
  card.dataset.at = photo.step;
  card.ariaLabel = `${photo.name}, ${stepName(state, photo.step)}, ${badge}`;
  card.querySelector(".badge").textContent = badge;
  card.querySelector(".keep").textContent = photo.pinned ? "Unpin" : spare ? "Use" : "Pin";
  card.querySelector("select").replaceChildren(new Option(stepName(state, photo.step), photo.step ?? ""));
}

// A menu is filled when it is opened: photos times steps would be too many options to keep.
export function fillMenu(state, menu) {
  if (menu.length > 1) return;
  const value = menu.value;
  menu.replaceChildren(...[...state.steps.keys(), null].map((step) => new Option(stepLabel(state, step), step ?? "")));
  menu.value = value;
}

function stillDoubt(state, { step, confidence }) {
  const button = Object.assign(document.createElement("button"), { value: step, textContent: stepLabel(state, step) });
  button.dataset.confidence = percent(confidence);
  const doubt = Object.assign(document.createElement("div"), { className: "options to-still" });
  doubt.append(button);
  return doubt;
}

function drawDoubt(state, photo) {
  if (!doubts.has(photo.id)) doubts.set(photo.id, showing(photo, "doubt-template"));
  const doubt = doubts.get(photo.id);
  const options = [[photo.step, photo.confidence], [photo.runnerUp, photo.runnerUpConfidence]];
  doubt.querySelectorAll("button").forEach((button, n) => {
    const [step, confidence] = options[n];
    button.value = step ?? "";
    button.textContent = button.title = stepLabel(state, step);
    button.dataset.confidence = percent(confidence);
  });
  return doubt;
}
