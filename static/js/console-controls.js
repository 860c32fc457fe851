// The console's buttons, checklist and Stop.
import { postQuietly } from "./console-page.js";
import { drawCamera, drawFigures, drawForce, element, markStale } from "./console-panels.js";
import * as pivoting from "./console-pivoting.js";
import * as rearranging from "./console-rearranging.js";
import { CellSocket } from "./console-socket.js";
import { html } from "./dom.js";

const BETWEEN_STATES_S = 0.3; // no older than this, a state is simply the latest
const OFFLINE_S = 1;
const WATCH_MS = 200;
const MOVES = ["go-to-start", "back-off", "go-home"];

const facts = JSON.parse(element("facts").textContent);
const skill = facts.is_pivoting ? pivoting : rearranging;
const cell = new CellSocket(facts, show);
const presses = [...document.querySelectorAll("[data-order]")];
const jogs = [...document.querySelectorAll("[data-jog]")];
let jogging = null;
let shownChecks = "";
let stopWasLost = false;

/** Only a change of text may touch a live region, or screen readers would repeat it. */
function say(id, text) {
  if (element(id).textContent !== text) element(id).textContent = text;
}

async function show(state) {
  await drawCamera(state, skill);
  skill.drawScene(state, facts);
  drawForce(state, facts);
  drawChecks(state);
  refresh();
  if (jogging) cell.send("jog", { direction: jogging });
  document.dispatchEvent(new CustomEvent("cell-shown", { detail: state }));
}

function drawChecks(state) {
  const checks = JSON.stringify([state.checks, state.calibrated]);
  if (checks === shownChecks || state.activity === "start") return; // a trial leaves its start, as it should
  shownChecks = checks;
  const item = ({ label, passed, detail, needed_to }) => {
    const [mark, words] = passed ? ["passed", "Passed: "] : needed_to === "nothing" ? ["warned", "Warning: "] : ["failed", "Not passed: "];
    return html("li", { class: mark }, html("span", { class: "unseen" }, words), label, html("small", {}, detail));
  };
  element("checks").replaceChildren(...state.checks.map(item));
  for (const step of document.querySelectorAll("[data-step]")) step.className = state.calibrated[step.dataset.step] ? "passed" : "failed";
  if (facts.is_mine && !state.checks.find((check) => check.label === "Calibration").passed) element("calibrating").open = true;
}

function modeOf(state, silentS) {
  if (silentS > OFFLINE_S) return ["offline", `No connection. ${cell.holdsLease ? "The cell stops the robot by itself." : "The robot may be moving; use its hardware stop."}`];
  stopWasLost &&= state.armed;
  if (stopWasLost) return ["offline", "Stop did not arrive. Use the hardware stop."];
  if (state.armed && state.activity === "start") return ["moving", "Trial running"];
  if (state.armed) return state.is_moving ? ["moving", "Moving slowly"] : ["armed", "Armed"];
  if (state.stop) return ["stopped", `Stopped: ${state.stop}`];
  if (state.activity.endsWith("-goal")) return ["disarmed", "Setting the goal…"];
  return ["disarmed", ["idle", "start", "arm"].includes(state.activity) ? "Disarmed" : "Calibrating…"];
}

/** Also runs while nothing arrives, which is when the page must look stale. */
function refresh() {
  const state = cell.state;
  if (!state) return;
  const silentS = (performance.now() - cell.receivedMs) / 1000;
  const aged = (extraS) => Object.fromEntries(Object.entries(state.ages_s).map(([name, ageS]) => [name, ageS + extraS]));
  drawFigures(state, aged(silentS), skill);
  markStale(aged(silentS > BETWEEN_STATES_S ? silentS : 0), facts.stale_s);
  const [mode, words] = modeOf(state, silentS);
  element("mode").dataset.mode = mode;
  say("mode", words);
  element("checks").classList.toggle("outdated", mode === "offline" || state.activity === "start");
  say("answer", state.answer.words);
  element("answer").className = state.answer.is_refusal ? "error" : "muted";
  element("elsewhere").hidden = !facts.is_mine || !state.holder || cell.holdsLease;

  const isFree = cell.holdsLease && mode !== "offline" && ["idle", "jog"].includes(state.activity);
  const passes = (action) => state.checks.every((check) => check.passed || !["arm", action].includes(check.needed_to));
  const allowed = (action) => {
    if (MOVES.includes(action)) return state.armed;
    if (action === "type-goal") return true;
    if (action === "start") return state.armed && !state.is_moving && passes(action);
    return !state.armed && (action !== "arm" || passes(action));
  };
  const lacksGoal = state.checks.some((check) => check.label === "Goal" && !check.passed);
  const next = !state.armed ? (lacksGoal ? "record-goal" : "arm") : allowed("start") ? "start" : "go-to-start";
  for (const button of presses) {
    button.disabled = !(isFree && allowed(button.dataset.order));
    button.classList.toggle("primary", !button.disabled && button.dataset.order === next);
  }
  for (const button of jogs) button.disabled = !(isFree && state.armed);
  if (!(isFree && state.armed)) jogging = null; // arming again must not take a jog up again
}

/** By two routes, as either may be the one that is down. */
function stop(event) {
  event.preventDefault();
  jogging = null;
  cell.send("stop");
  postQuietly(element("stop-form"))
    .catch(() => null)
    .then((response) => (stopWasLost = !response?.ok));
}

function letGo() {
  if (jogging) cell.send("jog", { direction: [0, 0, 0] });
  jogging = null;
}

element("stop").addEventListener("pointerdown", stop);
element("stop-form").addEventListener("submit", stop);
element("take-over").addEventListener("click", () => cell.send("hold"));
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea");
  if (event.key === "Escape" || (event.key === " " && !isTyping)) stop(event);
}, { capture: true });
// Firefox would press the focused button when Space comes up.
addEventListener("keyup", (event) => event.key === " " && event.target.matches("button") && event.preventDefault());
for (const button of presses.filter((own) => !own.form)) button.addEventListener("click", () => cell.send(button.dataset.order));
element("typed-goal")?.addEventListener("submit", (event) => {
  event.preventDefault();
  cell.send("type-goal", { goal: Object.fromEntries([...new FormData(event.target)].map(([key, text]) => [key, Number(text)])) });
});
for (const button of jogs) {
  const hold = () => {
    if (button.disabled) return;
    jogging = button.dataset.jog.split(",").map(Number);
    cell.send("jog", { direction: jogging });
  };
  button.addEventListener("pointerdown", (event) => event.button === 0 && hold());
  button.addEventListener("keydown", (event) => event.key === "Enter" && !event.repeat && hold());
  for (const type of ["pointerleave", "blur"]) button.addEventListener(type, letGo);
  button.addEventListener("contextmenu", (event) => event.preventDefault()); // a long touch opens it
}
for (const type of ["pointerup", "pointercancel", "keyup", "blur"]) addEventListener(type, letGo);
setInterval(refresh, WATCH_MS);
