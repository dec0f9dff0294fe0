// Talks to the server, which holds the pins and answers with the whole state.

const token = new URLSearchParams(location.search).get("token");
const POLL_MILLISECONDS = 1500;

export let state = null;
let listener = () => {};
let pending = Promise.resolve();
let surprises = 0;
let isCutOff = false;

export const address = (path, query = {}) => `${path}?${new URLSearchParams({ token, ...query })}`;

// Actions run one after another, so that a quick second key acts on the result of the first. Those that wait are
// dropped if the state changes for any other reason, since the user did not see it when they acted.
export function enqueue(action) {
  const seen = surprises;
  pending = pending
    .then(() => (seen === surprises ? action() : listener("That was not done: what you saw had just changed.")))
    .catch((error) => listener(error.message));
}

async function request(name, options) {
  const response = await fetch(address(`api/${name}`, { revision: state?.revision ?? "" }), options).catch(() => null);
  isCutOff = !response || response.status === 403;
  if (!response) throw new Error("stepsight serve is no longer running. Start it again to go on where you left off.");
  const answer = response.status === 204 ? null : await response.json();
  if (response.status === 409) {
    surprises += 1;
    state = answer.state;
  }
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

export async function send(name, body = {}) {
  const headers = { "Content-Type": "application/json" };
  state = await request(name, { method: "POST", headers, body: JSON.stringify(body) });
  listener("");
}

async function poll() {
  const wasCutOff = isCutOff;
  const changed = await request("state");
  if (changed && state) surprises += 1;
  state = changed ?? state;
  if (changed || wasCutOff) listener("");
}

// `show` is told what went wrong, or "", whenever there is something new to draw. The page is looked at again only
// while this tab has the focus: reading it may ask a judge, and an editor may save it at every key.
export function connect(show) {
  listener = (complaint) => show(complaint, isCutOff);
  let isPolling = false;
  const look = () => {
    if (isPolling) return;
    isPolling = true;
    pending = pending.then(poll).catch((error) => listener(error.message)).finally(() => (isPolling = false));
  };
  look();
  addEventListener("focus", look);
  setInterval(() => document.hasFocus() && look(), POLL_MILLISECONDS);
}
