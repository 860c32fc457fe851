// What the console draws for rearranging alone.
import { element, fixed, millimetres, token } from "./console-panels.js";
import { svg } from "./dom.js";

const VIEW_MM = [800, 600];
const LIMIT_ARROW_M = 0.25;
const TIP_RADIUS_MM = 11;

const dots = (points) => points.map((point) => `M${point}h0.01`).join("");
const degrees = (rad) => `${fixed((rad * 180) / Math.PI)}°`;

export function drawOverImage(pen, state) {
  for (const [name, points] of Object.entries(state.clouds_px)) {
    pen.fillStyle = token(`--${name}-on-image`);
    for (const [x, y] of points) pen.fillRect(x - 1.5, y - 1.5, 3, 3);
  }
}

/** From above, in millimetres, with the robot's base beyond the top edge. */
export function drawScene(state, facts) {
  const [[centreX, centreY], [depthM, widthM]] = [facts.table_centre_m, facts.table_size_m];
  const place = ([x, y]) => [(y - centreY) * 1000, (x - centreX) * 1000];
  const [tipX, tipY] = place(state.fingertip_m);
  const pushed = place(state.fingertip_m.map((m, axis) => m + (state.force_n[axis] / facts.force_limit_n) * LIMIT_ARROW_M));
  const drawing = element("scene");
  drawing.classList.add("top-view");
  drawing.setAttribute("viewBox", [...VIEW_MM.map((mm) => -mm / 2), ...VIEW_MM].join(" "));
  drawing.replaceChildren(
    svg("rect", { class: "table", x: -widthM * 500, y: -depthM * 500, width: widthM * 1000, height: depthM * 1000 }),
    svg("text", { y: 30 - VIEW_MM[1] / 2 }, "↑ robot"),
    svg("text", { y: depthM * 500 + 26 }, `x ${fixed(centreX + depthM / 2, 2)} m`),
    svg("text", { x: widthM * 500 + 55, y: 6 }, `y ${fixed(centreY + widthM / 2, 2)} m`),
    ...["goal", "seen", "estimate"].map((name) => svg("path", { class: `cloud of-${name}`, d: dots((state.clouds_m[name] ?? []).map(place)) })),
    svg("path", { class: "push", d: `M${tipX} ${tipY}L${pushed}` }),
    svg("circle", { class: "tip", cx: tipX, cy: tipY, r: TIP_RADIUS_MM }),
  );
}

export function beliefRows(state) {
  const belief = "distance_m" in state.belief && state.belief;
  return {
    "To the goal": belief && millimetres([belief.distance_m], 0),
    "Turn to the goal": belief && degrees(belief.angle_rad),
    "Of that, tipping": belief && degrees(belief.tilt_rad),
    "Points seen": `${state.point_count}`,
    "Fingertips' height": millimetres([state.fingertip_m[2]], 0),
  };
}
