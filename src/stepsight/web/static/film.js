// Draws each step's still, and the strip of frames from which another can be picked.

const SHOWN = 7;

const frameUrl = (state, sample) => `frames/${sample}?reading=${state.reading}`;
const stillAt = (state, step) => state.film.stills.find((still) => still.step === step);

export const stepOfFilm = (element) => Number(element.closest(".step").dataset.step);
export const stillOf = (state, element) => stillAt(state, stepOfFilm(element));
export const doubtfulStills = (state) =>
  (state.film?.stills ?? []).filter((still) => still.doubtful).sort((a, b) => a.confidence - b.confidence);

// The frames on offer, with the step's own among them.
const framesOf = (state, still) => [...new Set([...state.film.frames, still.near])].sort((a, b) => a - b);

export function frameBeside(state, still, by, finely) {
  if (still.sample === null) return still.near;
  if (finely) return Math.min(Math.max(still.near + by, 0), state.film.labels.length - 1);
  const frames = framesOf(state, still);
  return frames[frames.indexOf(still.near) + by] ?? still.near;
}

export function drawFilm(state, film) {
  const still = stillOf(state, film);
  const [figure, missing] = [film.querySelector(".still"), still.sample === null];
  const absence = still.pinned ? "Left out" : "Not found";
  const badge = missing ? absence : still.pinned ? "Pinned" : `${Math.round(still.confidence * 100)}%`;
  figure.classList.toggle("pinned", still.pinned && !missing);
  figure.classList.toggle("doubtful", still.doubtful);
  figure.classList.toggle("missing", missing);
  figure.querySelector(".badge").textContent = badge + (still.doubtful ? " ?" : "");
  figure.querySelector(".hold").textContent = still.pinned ? "Unpin" : missing ? "Use" : "Pin";
  figure.querySelector(".drop").hidden = missing;
  figure.ariaLabel = `Still of step ${state.steps[still.step].number}, ${state.film.labels[still.near]}, ${badge}`;
  Object.assign(film.querySelector("input"), { max: state.film.labels.length - 1, value: still.near });
  showFrame(state, film, still.near);

  // The strip stays where it is while the still is in sight, so that a frame does not slide away under the mouse.
  const frames = framesOf(state, still);
  const at = frames.indexOf(still.near) - Number(film.dataset.first);
  if (film.dataset.near !== String(still.near) && !(at >= 0 && at < SHOWN)) {
    film.dataset.first = frames.indexOf(still.near) - Math.floor(SHOWN / 2);
  }
  film.dataset.near = still.near;
  slide(state, film, 0);
}

export function showFrame(state, film, sample) {
  const label = state.film.labels[sample];
  Object.assign(film.querySelector(".still img"), { src: frameUrl(state, sample), alt: label });
  Object.assign(film.querySelector(".name"), { textContent: label, title: label });
  film.querySelector("input").ariaValueText = label;
}

export function slide(state, film, pages) {
  const still = stillOf(state, film);
  const frames = framesOf(state, still);
  const last = Math.max(frames.length - SHOWN, 0);
  const first = Math.min(Math.max(Number(film.dataset.first) + pages * (SHOWN - 1), 0), last);
  film.dataset.first = first;
  film.querySelector(".earlier").disabled = first === 0;
  film.querySelector(".later").disabled = first === last;
  film.querySelectorAll(".frame").forEach((button, n) => {
    const sample = frames[first + n];
    button.hidden = sample === undefined;
    if (button.hidden) return;
    const label = state.film.labels[sample];
    Object.assign(button, { value: sample, title: label, ariaPressed: String(sample === still.sample) });
    button.classList.toggle("outside", sample < still.stretch[0] || sample >= still.stretch[1]);
    button.firstElementChild.src = frameUrl(state, sample);
    button.lastElementChild.textContent = label.split(" ").at(-1);
  });
}

export function newFilm(template) {
  const frame = template.querySelector(".frame");
  frame.after(...Array.from({ length: SHOWN - 1 }, () => frame.cloneNode(true)));
  return template;
}
