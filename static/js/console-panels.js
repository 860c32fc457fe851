// The console's pictures and figures. `skill` is the module that draws what only one skill has.
import { html, svg } from "./dom.js";

const TRACE = { seconds: 10, left: 36, width: 360, top: 6, height: 122 };
const DASH = "\u2013";

export const element = (id) => document.getElementById(id);
export const token = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
export const fixed = (value, digits = 0) => value.toFixed(digits).replace(/^-(0\.?0*)$/, "$1").replace("-", "\u2212");
const millis = (seconds) => (seconds < 10 ? `${fixed(seconds * 1000)} ms` : `${fixed(seconds)} s`);
export const millimetres = (values, digits, between) => `${values.map((m) => fixed(m * 1000, digits)).join(between)} mm`;
export const outline = (outlines) => new Path2D(outlines.map((points) => `M${points.join("L")}Z`).join(""));

export async function drawCamera(state, skill) {
  const bytes = Uint8Array.from(atob(state.image), (character) => character.charCodeAt(0));
  const image = await createImageBitmap(new Blob([bytes], { type: "image/jpeg" }));
  const canvas = element("camera");
  if (canvas.width !== image.width) [canvas.width, canvas.height] = state.image_px;
  const pen = canvas.getContext("2d", { alpha: false });
  pen.drawImage(image, 0, 0);
  image.close();
  const mask = outline(state.mask_px);
  pen.setLineDash([]);
  [pen.lineWidth, pen.fillStyle, pen.strokeStyle, pen.globalAlpha] = [2, token("--mask"), token("--mask"), 0.3];
  pen.fill(mask, "evenodd");
  pen.globalAlpha = 1;
  pen.stroke(mask);
  pen.strokeStyle = "white";
  if (state.fingertip_px) pen.stroke(new Path2D(`M${state.fingertip_px}m-12 0a12 12 0 1 0 24 0a12 12 0 1 0 -24 0`));
  skill.drawOverImage(pen, state);
}

let forces = [];

export function drawForce(state, facts) {
  const nowN = Math.hypot(...state.force_n);
  forces = [...forces.filter(([time]) => time > state.time_s - TRACE.seconds), [state.time_s, nowN]];
  const topN = 1.2 * Math.max(facts.force_limit_n, facts.clean_force_n ?? 0);
  const x = (time) => TRACE.left + TRACE.width * (1 - (state.time_s - time) / TRACE.seconds);
  const y = (newtons) => TRACE.top + TRACE.height * (1 - Math.min(1, newtons / topN));
  const level = (className, newtons, text, textX) => [
    svg("path", { class: className, d: `M${TRACE.left} ${y(newtons)}h${TRACE.width}` }),
    svg("text", { x: TRACE.left - 4, y: y(newtons) + 4, "text-anchor": "end" }, `${newtons} N`),
    svg("text", { x: textX, y: y(newtons) - 4 }, text),
  ];
  element("force").replaceChildren(
    ...level("axis", 0, "", 0),
    ...(facts.clean_force_n ? level("clean", facts.clean_force_n, "clean below", 130) : []),
    ...level("limit", facts.force_limit_n, "the robot stops", TRACE.left + 4),
    svg("text", { x: TRACE.left, y: 145 }, `${TRACE.seconds} s ago`),
    svg("text", { x: TRACE.left + TRACE.width, y: 145, "text-anchor": "end" }, "now"),
    svg("polyline", { points: forces.map(([time, newtons]) => `${x(time)} ${y(newtons)}`).join(" ") }),
  );
  element("force-now").textContent = `${fixed(nowN, 1)} N`;
}

const list = (id, rows) =>
  element(id).replaceChildren(...Object.entries(rows).flatMap(([name, text]) => [html("dt", {}, name), html("dd", {}, text || DASH)]));

export function drawFigures(state, agesS, skill) {
  const loop = state.loop;
  list("belief", skill.beliefRows(state));
  list("loop", {
    Command: state.offset_m && millimetres(state.offset_m, state.offset_m.length > 2 ? 0 : 1, ", "),
    Step: loop && `${millis(loop.last_s)} of 100`,
    Missed: loop && `${loop.missed} of ${loop.steps}`,
    Perception: millis(state.perception_s),
    "Image age": millis(agesS.camera),
    "Robot age": millis(agesS.robot),
    "Force age": millis(agesS.force),
  });
}

export function markStale(agesS, limitsS) {
  for (const panel of document.querySelectorAll("[data-source]")) {
    const late = panel.dataset.source.split(" ").find((source) => agesS[source] > limitsS[source]);
    if (late) panel.dataset.stale = `Stale: ${fixed(agesS[late], 1)} s old`;
    else delete panel.dataset.stale;
  }
}
