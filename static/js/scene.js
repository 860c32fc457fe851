// Shapes of the scene, seen from the side. Points are [y, z] in metres: y from the wall, z up from the table.
// One unit of the drawing is a millimetre.
import { svg } from "./dom.js";

const FINGER_LEAN_DEG = 30; // from the vertical, away from the wall
const SOLID_M = 0.014; // how thick the wall and table are drawn
const FAR_M = 2;

const place = ([y, z]) => `${y * 1000} ${-z * 1000}`;
const turned = (point, angleRad) => `translate(${place(point)}) rotate(${(-angleRad * 180) / Math.PI})`;

/** Show at least from the wall to `farM`, and from the table to `topM`. Returns a size for text and arrowheads. */
export function frame(drawing, farM, topM) {
  const [leftM, bottomM] = [-0.035, -0.03];
  const size = Math.max(farM - leftM, 1.6 * (topM - bottomM)) * 22;
  drawing.setAttribute("viewBox", `${place([leftM, topM])} ${(farM - leftM) * 1000} ${(topM - bottomM) * 1000}`);
  drawing.setAttribute("preserveAspectRatio", "xMidYMax meet");
  drawing.setAttribute("font-size", size);
  return size / 1000;
}

export function surfaces(barrierHeightM) {
  const outline = [
    [-FAR_M, -FAR_M], [-FAR_M, 0], [-SOLID_M, 0], [-SOLID_M, barrierHeightM],
    [0, barrierHeightM], [0, 0], [FAR_M, 0], [FAR_M, -FAR_M],
  ];
  return svg("polygon", { class: "solid", points: outline.map(place).join(" ") });
}

export function box(className, [y, z, angleRad], lengthM, heightM) {
  const [width, height] = [Math.max(lengthM, 0) * 1000, Math.max(heightM, 0) * 1000];
  return svg("rect", { class: className, x: -width / 2, y: -height / 2, width, height, transform: turned([y, z], angleRad) });
}

/** Where the box should end: standing on the end that faced the wall. */
export const goal = (lengthM, heightM) => box("goal", [heightM / 2, lengthM / 2, Math.PI / 2], lengthM, heightM);

export function finger(tip, radiusM) {
  const radius = radiusM * 1000;
  return svg(
    "g",
    { class: "finger", transform: `translate(${place(tip)}) rotate(${FINGER_LEAN_DEG})` },
    svg("rect", { x: -radius * 0.55, y: -FAR_M * 1000, width: radius * 1.1, height: FAR_M * 1000, opacity: 0.55 }),
    svg("circle", { r: radius }),
  );
}

export function arrow(className, start, [dy, dz], headM) {
  const length = Math.hypot(dy, dz) * 1000;
  const head = Math.min(headM * 1000, length);
  const [neck, shaft] = [length - head, head / 8];
  const d = `M0 ${-shaft}H${neck}V${-head / 2.4}L${length} 0L${neck} ${head / 2.4}V${shaft}H0Z`;
  return svg("path", { class: className, d, transform: turned(start, Math.atan2(dz, dy)) });
}

export const line = (className, points) => svg("polyline", { class: className, points: points.map(place).join(" ") });

export const label = (point, text, anchor = "middle") =>
  svg("text", { transform: `translate(${place(point)})`, style: `text-anchor: ${anchor}` }, text);

/** A line with a tick across each end. */
export function dimension(start, end, tickM) {
  const [dy, dz] = start[1] === end[1] ? [0, tickM] : [tickM, 0];
  const tick = ([y, z]) => [[y, z], [y - dy, z - dz], [y + dy, z + dz], [y, z]];
  return line("guide", [...tick(start), ...tick(end)]);
}
