// Keeps each [data-live] element up to date. A WebSocket message is only a hint to read the page again, so a lost
// one costs nothing but a delay: the page also reads again on reconnecting, and every few seconds.
import { coalesced } from "./dom.js";

const POLL_MS = 10_000;
const POLLS_WHILE_HEARING = 6; // while hints arrive, only every so many polls are made
const RECONNECT_MS = 2_000;
const REST_RATIO = 5; // so that a busy queue cannot keep the server rendering one page

const regionsOf = (page) => [...page.querySelectorAll("[data-live]")];
// The CSRF token is masked differently in each response, which is no change.
const markupOf = (region) => region.innerHTML.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");
// As the server sent them: charts and the viewer go on to change their own insides.
const shown = new Map(regionsOf(document).map((region) => [region.id, markupOf(region)]));
let pointerIsDown = false;
let heardMs = -Infinity;
let polls = 0;

/** Replacing an element between press and release would swallow the click, or lose what is being selected. */
function isInUse(region) {
  const selection = getSelection();
  return (pointerIsDown && region.matches(":hover")) || (!selection.isCollapsed && region.contains(selection.anchorNode));
}

const refresh = coalesced(async () => {
  if (document.hidden) return;
  const response = await fetch(location.href);
  if (response.redirected) return location.assign(response.url); // signed out
  if (!response.ok) return;
  for (const fresh of regionsOf(new DOMParser().parseFromString(await response.text(), "text/html"))) {
    const region = document.getElementById(fresh.id);
    if (!region || markupOf(fresh) === shown.get(fresh.id) || isInUse(region)) continue;
    const focusedId = region.contains(document.activeElement) && document.activeElement.id;
    shown.set(fresh.id, markupOf(fresh));
    const ticked = [...region.querySelectorAll("input:checked")].map((input) => input.id);
    region.replaceChildren(...fresh.childNodes);
    for (const input of region.querySelectorAll("input[type=checkbox]")) input.checked = ticked.includes(input.id);
    if (focusedId) document.getElementById(focusedId)?.focus({ preventScroll: true });
  }
}, REST_RATIO);

/** Without a run, anything may have changed. */
function announce(run = null) {
  refresh();
  document.dispatchEvent(new CustomEvent("run-changed", { detail: run }));
}

function listen() {
  const notice = document.getElementById("connection");
  const socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/runs`);
  socket.onmessage = (message) => {
    heardMs = performance.now();
    announce(JSON.parse(message.data));
  };
  socket.onopen = () => {
    notice.textContent = "";
    announce();
  };
  socket.onclose = () => {
    notice.textContent = "Not live. Reconnecting…";
    setTimeout(listen, RECONNECT_MS);
  };
}

if (shown.size) {
  listen();
  setInterval(() => {
    if (++polls % POLLS_WHILE_HEARING === 0 || performance.now() - heardMs > POLL_MS) announce();
  }, POLL_MS);
  document.addEventListener("visibilitychange", () => announce());
  for (const type of ["pointerdown", "pointerup", "pointercancel"]) {
    document.addEventListener(type, () => (pointerIsDown = type === "pointerdown"));
  }
}
