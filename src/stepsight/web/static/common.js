// What the parts of the page share. Text from the guide and names of files only ever go into textContent.

import { address, state } from "./server.js";

export const byId = (id) => document.getElementById(id);
export const copyOf = (template) => byId(template).content.firstElementChild.cloneNode(true);
export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
export const percent = (share) => `${Math.round(share * 100)}%`;

export const photoOf = (id) => state.photos.find((photo) => photo.id === id);
export const stepOf = (id) => state.steps.find((step) => step.id === id);
export const rowOf = (id) => (id === null ? state.steps.length : state.steps.indexOf(stepOf(id)));
export const stepName = (id) => (id === null ? "No step" : `Step ${stepOf(id).number}`);
export const stepLabel = (id) => (id === null ? "No step" : `${stepOf(id).number}. ${stepOf(id).title}`);
export const fullStepLabel = (id) => stepLabel(id) + (stepOf(id)?.procedure ? ` (${stepOf(id).procedure})` : "");

export function pictureUrl({ id, version, retouch }, query = {}) {
  const drawn = retouch && !query.plain ? [...JSON.stringify(retouch)] : [];
  const checksum = drawn.reduce((sum, character) => (sum * 31 + character.charCodeAt(0)) % 2 ** 32, 0);
  return address(`pictures/${encodeURIComponent(id)}`, { version: `${version}-${checksum}`, ...query });
}

// Setting the same address again would load the picture again.
export function setSource(image, src, alt = "") {
  if (image.getAttribute("src") !== src) image.src = src;
  image.alt = alt;
}

export const showPicture = (image, picture, query) =>
  setSource(image, picture.hasPixels ? pictureUrl(picture, query) : "no-picture.svg", picture.name);
