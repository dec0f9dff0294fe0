// Draws each step's still, and the strip of frames from which another can be picked.

import { copyOf, fullStepLabel, percent, pictureUrl, setSource } from "./common.js";
import { address, state } from "./server.js";

const MOST_SHOWN = 7;
export const narrow = matchMedia("(max-width: 860px)");
const shown = () => (narrow.matches ? 3 : MOST_SHOWN);

const frameUrl = (sample) => address(`frames/${sample}`);

export const stepOfFilm = (element) => element.closest(".step").dataset.step;
export const stillAt = (step) => state.film.stills.find((still) => still.step === step);
export const stillOf = (element) => stillAt(stepOfFilm(element));

// The frames on offer, with the step's own among them.
const framesOf = (still) => [...new Set([...state.film.frames, still.near])].sort((a, b) => a - b);

export function frameBeside(still, by, finely) {
  if (still.sample === null) return still.near;
  if (finely) return Math.min(Math.max(still.near + by, 0), state.film.labels.length - 1);
  const frames = framesOf(still);
  return frames[frames.indexOf(still.near) + by] ?? still.near;
}

export function drawFilm(film) {
  const still = stillOf(film);
  const [figure, missing] = [film.querySelector(".still"), still.sample === null];
  const absence = still.leftOut ? "Left out" : "Not found";
  const inPage = still.doubtful ? "Unconfirmed" : "In the page";
  const proposed = still.confidence === null ? inPage : still.confidence ? percent(still.confidence) : "In doubt";
  const badge = missing ? absence : still.pinned ? "Pinned" : proposed;
  figure.classList.toggle("pinned", still.pinned && !missing);
  figure.classList.toggle("doubtful", still.doubtful);
  figure.classList.toggle("missing", missing);
  figure.querySelector(".badge").textContent = badge + (still.doubtful ? " ?" : "");
  figure.querySelector(".hold").textContent = still.pinned ? "Unpin" : missing ? "Use" : "Pin";
  figure.querySelector(".drop").hidden = Boolean(still.leftOut);
  figure.querySelector(".edit").hidden = missing;
  figure.classList.toggle("retake", Boolean(still.replaces));
  if (still.replaces) setSource(figure.querySelector("img.old"), pictureUrl(still.replaces), still.replaces.name);
  figure.ariaLabel = `Still of step ${fullStepLabel(still.step)}, ${state.film.labels[still.near]}, ${badge}`;
  Object.assign(film.querySelector("input"), { max: state.film.labels.length - 1, value: still.near });
  showFrame(film, still.near);

  // The strip stays where it is while the still is in sight, so that a frame does not slide away under the mouse.
  const frames = framesOf(still);
  const at = frames.indexOf(still.near) - Number(film.dataset.first);
  if (film.dataset.near !== String(still.near) && !(at >= 0 && at < shown())) {
    film.dataset.first = frames.indexOf(still.near) - Math.floor(shown() / 2);
  }
  film.dataset.near = still.near;
  slide(film, 0);
}

export function showFrame(film, sample) {
  const label = state.film.labels[sample];
  const still = stillOf(film);
  setSource(film.querySelector("img.new"), sample === still.sample ? pictureUrl(still) : frameUrl(sample), label);
  Object.assign(film.querySelector(".name"), { textContent: label, title: label });
  film.querySelector("input").ariaValueText = label;
}

export function slide(film, pages) {
  const still = stillOf(film);
  const frames = framesOf(still);
  const last = Math.max(frames.length - shown(), 0);
  const first = Math.min(Math.max(Number(film.dataset.first) + pages * (shown() - 1), 0), last);
  film.dataset.first = first;
  film.querySelector(".earlier").disabled = first === 0;
  film.querySelector(".later").disabled = first === last;
  film.querySelectorAll(".frame").forEach((button, n) => {
    const sample = frames[first + n];
    button.hidden = sample === undefined || n >= shown();
    if (button.hidden) return;
    const label = state.film.labels[sample];
    Object.assign(button, { value: sample, title: label, ariaPressed: String(sample === still.sample) });
    button.classList.toggle("outside", sample < still.stretch[0] || sample >= still.stretch[1]);
    setSource(button.firstElementChild, frameUrl(sample));
    button.lastElementChild.textContent = label.split(" ").at(-1);
  });
}

export function newFilm() {
  const template = copyOf("film-template");
  const frame = template.querySelector(".frame");
  frame.after(...Array.from({ length: MOST_SHOWN - 1 }, () => frame.cloneNode(true)));
  return template;
}
