// The dialog in which a new picture is chosen for an old one, and seen beside it.

import { byId, element, fullStepLabel, showPicture } from "./common.js";
import { enqueue, send, state } from "./server.js";

const dialog = byId("replacing");
const NONE = "There is no new picture. Name some after the page, or put them into a folder that you named.";
let choice = null;

function show(id, picture, caption) {
  showPicture(byId(id), picture, { large: true });
  byId(id).nextElementSibling.textContent = caption;
}

export function openReplacing(photo) {
  const old = photo.replaces && photo.inPage === null ? photo.replaces : photo;
  const unlikeliness = ({ step, runnerUp, replaces }) => (replaces ? 3 : step === photo.step ? 0 : runnerUp === photo.step ? 1 : 2);
  const candidates = state.photos
    .filter((other) => other.id !== photo.id && other.id !== old.id && other.inPage === null && other.hasPixels)
    .sort((a, b) => unlikeliness(a) - unlikeliness(b));
  const buttons = candidates.map((candidate) => {
    const [button, image] = [element("button"), element("img", { loading: "lazy" })];
    showPicture(image, candidate);
    image.alt = "";
    button.append(image, element("span", { className: "name", textContent: candidate.name }));
    button.addEventListener("click", () => {
      choice = { old: photo.id, picture: candidate.id };
      for (const other of buttons) other.ariaPressed = String(other === button);
      show("replacing-new", candidate, `New: ${candidate.name}`);
    });
    return button;
  });
  byId("replacing-title").textContent = `Replace a picture of step ${fullStepLabel(photo.step)}`;
  show("replacing-old", old, `Old: ${old.name}`);
  show("replacing-new", { name: "", hasPixels: false }, NONE);
  byId("candidates").replaceChildren(...buttons);
  byId("replacing-done").disabled = !buttons.length;
  buttons[0]?.click();
  dialog.showModal();
}

byId("replacing-done").addEventListener("click", () => {
  const chosen = choice;
  dialog.close();
  enqueue(() => send("replace", chosen));
});
