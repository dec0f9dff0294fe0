// The dialog in which a picture is cropped, a control boxed and private data covered. Boxes are shares of its sides.

import { byId, element, showPicture } from "./common.js";
import { enqueue, send } from "./server.js";

const [dialog, canvas] = [byId("retouching"), byId("canvas")];
const SMALLEST_PIXELS = 4; // less is a click
const KEY_SHARE = 0.01;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
let [picture, tool, shapes, start] = [null, "crop", [], null];

const within = (share) => Math.min(Math.max(share, 0), 1);
const boxesOf = (kind) => shapes.filter((shape) => shape.kind === kind).map((shape) => shape.box);

export function openRetouching(photo) {
  picture = photo.id;
  const { crop, boxes, covers } = photo.retouch ?? { crop: null, boxes: [], covers: [] };
  const earlier = Object.entries({ crop: crop ? [crop] : [], boxes, covers });
  shapes = earlier.flatMap(([kind, own]) => own.map((box) => ({ kind, box })));
  byId("retouching-title").textContent = photo.name;
  canvas.firstElementChild.removeAttribute("src"); // or the last picture would show while this one loads
  showPicture(canvas.firstElementChild, photo, { large: true, plain: true });
  draw();
  dialog.showModal();
}

function draw() {
  const crop = boxesOf("crop").at(-1);
  const drawn = shapes.filter(({ kind, box }) => kind !== "crop" || box === crop);
  byId("shapes").replaceChildren(
    ...drawn.map(({ kind, box: [left, top, right, bottom] }) => {
      const shape = element("div", { className: kind });
      shape.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${share * 100}%`).join(" ");
      return shape;
    }),
  );
  for (const button of byId("tools").querySelectorAll("[value]")) button.ariaPressed = String(button.value === tool);
  byId("retouching-back").disabled = !shapes.length;
}

function pointOf({ clientX, clientY }) {
  const { left, top, width, height } = canvas.getBoundingClientRect();
  return [within((clientX - left) / width), within((clientY - top) / height)];
}

canvas.addEventListener("pointerdown", (event) => {
  if (start || event.button) return;
  start = pointOf(event);
  shapes.push({ kind: tool, box: [...start, ...start] });
  canvas.setPointerCapture(event.pointerId);
});
canvas.addEventListener("pointermove", (event) => {
  if (!start) return;
  const [[x, y], [x0, y0]] = [pointOf(event), start];
  shapes.at(-1).box = [Math.min(x, x0), Math.min(y, y0), Math.max(x, x0), Math.max(y, y0)];
  draw();
});
for (const ending of ["pointerup", "pointercancel"]) {
  canvas.addEventListener(ending, () => {
    if (!start) return;
    const [left, top, right, bottom] = shapes.at(-1).box;
    const side = Math.min((right - left) * canvas.clientWidth, (bottom - top) * canvas.clientHeight);
    if (side < SMALLEST_PIXELS) shapes.pop();
    start = null;
    draw();
  });
}

canvas.addEventListener("keydown", (event) => {
  const [arrow, last] = [ARROWS[event.key], shapes.at(-1)];
  if (event.key === "Enter") shapes.push({ kind: tool, box: [0.3, 0.3, 0.7, 0.7] });
  else if (arrow && last) {
    const box = last.box.map((share, n) => within(share + (event.shiftKey && n < 2 ? 0 : arrow[n % 2] * KEY_SHARE)));
    if (box[2] - box[0] > KEY_SHARE / 2 && box[3] - box[1] > KEY_SHARE / 2) last.box = box;
  } else return;
  event.preventDefault();
  draw();
});

byId("tools").addEventListener("click", ({ target }) => {
  if (target.id === "retouching-back") shapes.pop();
  else tool = target.value || tool;
  draw();
});

byId("retouching-done").addEventListener("click", () => {
  const retouch = { picture, crop: boxesOf("crop").at(-1) ?? null, boxes: boxesOf("boxes"), covers: boxesOf("covers") };
  dialog.close();
  enqueue(() => send("retouch", retouch));
});
