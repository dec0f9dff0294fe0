// Draws the state.

import { byId, copyOf, element, fullStepLabel, percent, showPicture, stepLabel, stepName } from "./common.js";
import { drawFilm, newFilm } from "./film.js";
import { state } from "./server.js";

const cards = new Map();
const doubts = new Map();
const films = new Map();
let rows = [];
let built = null;

const PHOTO_NOTES = {
  some: "Pick a step or drag a photo; the rest follow.",
  none: "No photo is in doubt. Look them over, drag any that is wrong, and save.",
};
const FILM_NOTES = {
  some: "Pin a still or pick another frame; the rest follow.",
  none: "No still is in doubt. Look them over, pick other frames where you like, and save.",
};

export const cardOf = (id) => cards.get(id);
export const stillFigure = (step) => films.get(step)?.querySelector(".still");

// In an ordered roll a pin settles what came before it, so working from the top takes the fewest actions.
export function doubtfulPhotos() {
  const order = state.inOrder ? (photo) => photo.rollIndex ?? -1 : (photo) => photo.confidence ?? 0;
  return state.photos.filter((photo) => photo.doubtful).sort((a, b) => order(a) - order(b));
}
export const doubtfulStills = () => (state.film?.stills ?? []).filter((still) => still.doubtful);

export function render(complaint, isCutOff) {
  showMessages("problem", [complaint, state?.problem]);
  if (!state) return;
  showMessages("notices", state.notices);
  showMessages("stranded", state.stranded);
  document.documentElement.style.setProperty("--header", `${document.querySelector("header").offsetHeight}px`);
  const structure = JSON.stringify([state.steps, Boolean(state.film)]);
  if (structure !== built) build();
  built = structure;
  document.title = `${state.title} · stepsight`;
  byId("title").textContent = state.title;

  const focused = document.activeElement?.closest(".card");
  const visible = state.photos.filter((photo) => !photo.replaced);
  for (const row of rows) {
    const here = visible.filter((photo) => (photo.step ?? "") === row.dataset.step);
    setChildren(row.querySelector(".photos"), here.map(drawCard));
  }
  focused?.focus({ preventScroll: true });
  for (const film of films.values()) drawFilm(film);
  const filmOnly = Boolean(state.film) && !visible.length;
  document.body.classList.toggle("film-only", filmOnly);
  byId("photo-keys").hidden = rows.at(-1).hidden = filmOnly;
  byId("film-keys").hidden = !state.film;

  const queue = [...doubtfulPhotos().map(drawDoubt), ...doubtfulStills().map(stillDoubt)];
  setChildren(byId("queue"), queue);
  const notes = filmOnly ? FILM_NOTES : PHOTO_NOTES;
  byId("queue-note").textContent = queue.length ? notes.some : notes.none;
  byId("summary").textContent = [`${queue.length} to check`, ...counts(visible), state.file].join(" · ");
  const saved = state.saved && !isCutOff;
  byId("undo").disabled = !state.canUndo || isCutOff;
  byId("save").disabled = saved || isCutOff;
  byId("save").textContent = saved ? "Saved" : "Save";
}

// Moving an element would close its menu and restart its animation.
function setChildren(parent, children) {
  const same = children.length === parent.children.length && children.every((own, n) => own === parent.children[n]);
  if (!same) parent.replaceChildren(...children);
}

function showMessages(id, messages) {
  const lines = messages.filter(Boolean).map((textContent) => element("p", { textContent }));
  byId(id).firstElementChild.replaceChildren(...lines);
  byId(id).hidden = !lines.length;
}

function* counts(photos) {
  const { film } = state;
  const placed = photos.filter((photo) => photo.step !== null && !photo.spare).length;
  if (photos.length || !film) yield `${placed} of ${photos.length} placed`;
  if (film) yield `${film.stills.filter((still) => still.sample !== null).length} of ${film.stills.length} stills`;
}

function build() {
  films.clear();
  const leftOut = { id: "", number: "–", title: "No step", text: "These pictures stay out of the page." };
  const parts = [];
  rows = [...state.steps, leftOut].map((step) => {
    const row = copyOf("step-template");
    row.dataset.step = step.id;
    row.querySelector(".number").textContent = step.number;
    [row.querySelector("h2").textContent, row.querySelector("p").textContent] = headAndRest(step);
    if (step.procedure && step.number === 1) parts.push(element("h2", { className: "section", textContent: step.procedure }));
    if (state.film && step !== leftOut) row.append(films.set(step.id, newFilm()).get(step.id));
    parts.push(row);
    return row;
  });
  byId("steps").replaceChildren(...parts);
}

// A step without a heading is titled by the start of its text, which need not stand twice.
function headAndRest({ title, text }) {
  const start = title.replace(/…$/, "");
  const rest = text.startsWith(start) ? text.slice(start.length) : null;
  if (rest !== null && start !== title) return [title, `…${rest.trim()}`];
  return [title, rest !== null && /^([.:。\n]|$)/.test(rest) ? rest.slice(1).trim() : text];
}

function elementOf(photo, made, template) {
  if (!made.has(photo.id)) made.set(photo.id, copyOf(template));
  made.get(photo.id).dataset.photo = photo.id;
  showPicture(made.get(photo.id).querySelector("img.new"), photo);
  return made.get(photo.id);
}

function badgeOf(photo) {
  if (photo.step === null && photo.inPage !== null) return "Removed";
  if (photo.pinned) return "Pinned";
  if (photo.spare) return "Spare shot";
  if (photo.confidence !== null) return percent(photo.confidence) + (photo.doubtful ? " ?" : "");
  return photo.doubtful ? "Unconfirmed ?" : photo.step === null ? "Was in the page" : "In the page";
}

function drawCard(photo) {
  const card = elementOf(photo, cards, "card-template");
  const [badge, part] = [badgeOf(photo), (selector) => card.querySelector(selector)];
  for (const name of ["pinned", "doubtful", "spare"]) card.classList.toggle(name, photo[name]);
  card.classList.toggle("retake", Boolean(photo.replaces));
  card.classList.toggle("moved", "at" in card.dataset && card.dataset.at !== String(photo.step));
  card.dataset.at = photo.step;
  const name = photo.replaces ? `${photo.replaces.name} → ${photo.name}` : photo.name;
  card.ariaLabel = `${name}, ${stepName(photo.step)}, ${badge}`;
  Object.assign(part(".name"), { textContent: name, title: name });
  if (photo.replaces) showPicture(part("img.old"), photo.replaces);
  part(".badge").textContent = badge;
  part(".keep").textContent = photo.pinned ? "Unpin" : photo.spare ? "Use" : photo.inPage && photo.doubtful ? "Keep" : "Pin";
  part(".swap").hidden = part(".remove").hidden = photo.step === null || photo.spare;
  part(".edit").hidden = photo.step === null || !photo.hasPixels;
  part("select").ariaLabel = `Step of ${photo.name}`;
  part("select").replaceChildren(new Option(stepName(photo.step), photo.step ?? ""));
  return card;
}

// A menu is filled when it is opened: photos times steps would be too many options to keep.
export function fillMenu(menu) {
  if (menu.length > 1) return;
  const [value, entries] = [menu.value, []];
  for (const { id, number, procedure } of state.steps) {
    if (procedure && number === 1) entries.push(element("optgroup", { label: procedure }));
    const option = new Option(stepLabel(id), id);
    if (procedure) entries.at(-1).append(option);
    else entries.push(option);
  }
  menu.replaceChildren(...entries, new Option("No step", ""));
  menu.value = value;
}

function stillDoubt({ step, confidence }) {
  const button = element("button", { value: step, textContent: fullStepLabel(step) });
  button.dataset.confidence = confidence ? percent(confidence) : "?";
  const doubt = element("div", { className: "options to-still" });
  doubt.append(button);
  return doubt;
}

function drawDoubt(photo) {
  const doubt = elementOf(photo, doubts, "doubt-template");
  const options = [[photo.step, photo.confidence], [photo.runnerUp, photo.runnerUpConfidence]];
  doubt.querySelectorAll("button").forEach((button, n) => {
    const [step, confidence] = options[n];
    button.value = step ?? "";
    button.textContent = button.title = photo.replaces && n === 0 ? `Replaces ${photo.replaces.name}` : fullStepLabel(step);
    button.dataset.confidence = confidence === null ? "" : percent(confidence);
  });
  return doubt;
}
