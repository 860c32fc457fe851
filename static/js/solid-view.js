// <solid-view>: solids on a table, to orbit and zoom. It has no perspective, so sizes compare wherever things stand.
import { colourScheme, token } from "./charts.js";
import { DepthPainter } from "./depth-painter.js";
import { html } from "./dom.js";
import { bounds, cross, dot, minus, moved } from "./solids.js";

const DENSITY = 2; // pixels painted for each of the page's, which smooths edges
const LIGHT = [-0.35, -0.6, -0.72]; // towards it: rightwards, downwards and away
const SHADOW_SLANT = [-0.12, 0.1];
const SHADOW_OPACITY = 0.13;
const GHOST_LEAD_M = 0.0005; // so that it tints an object which it coincides with, and does not flicker
const DOT_LEAD_M = 0.005; // so that noise does not bury a point in the surface that it is from
const DOT_PX = 1.4 * DENSITY;
const PITCH_RAD = [0.02, Math.PI / 2];
const ZOOM = [0.3, 10];
const RAD_PER_PX = 0.008;
const HINT = "Drag, or Shift and an arrow, to orbit. Click, then scroll to zoom. Double-click to reset.";

const painter = new DepthPainter();
const clamped = (value, [lowest, highest]) => Math.min(Math.max(value, lowest), highest);

/**
 * A scene has `table` ({centre, size, gridM}), `framed` (points to keep in view), `solids` ({piece, pose, colour}) and
 * perhaps `ghosts` ({pieces, pose, colour, opacity}), `cloud` ({points, colour}), `labels` ({point, text}) and a
 * `focus` to zoom in on. Lengths are in metres, and colours are names in the stylesheet.
 */
class SolidView extends HTMLElement {
  #canvas = html("canvas", { role: "img", tabindex: 0, title: HINT });
  #resizes = new ResizeObserver(() => this.#redraw());
  #redraw = () => (this.#frame ??= requestAnimationFrame(() => this.#draw()));
  #frame = null;
  #scene = null;
  #camera;
  #home;

  connectedCallback() {
    const canvas = this.#canvas;
    const button = (text, label, factor) =>
      Object.assign(html("button", { type: "button", "aria-label": label }, text), { onclick: () => this.#move(0, 0, factor) });
    canvas.setAttribute("aria-label", this.dataset.label);
    this.replaceChildren(canvas, html("div", { class: "zoom" }, button("+", "Zoom in", 1.3), button("−", "Zoom out", 1 / 1.3)));
    canvas.onpointerdown = (event) => canvas.setPointerCapture(event.pointerId);
    canvas.onpointermove = (event) => canvas.hasPointerCapture(event.pointerId) && this.#move(event.movementX, event.movementY);
    canvas.ondblclick = () => this.#reset();
    canvas.onkeydown = (event) => this.#onKey(event);
    canvas.onwheel = (event) => {
      if (document.activeElement !== canvas && !event.ctrlKey) return; // the reader is scrolling past
      event.preventDefault();
      this.#move(0, 0, Math.exp(-clamped(event.deltaY, [-100, 100]) / 500));
    };
    this.#reset();
    this.#resizes.observe(this);
    colourScheme.addEventListener("change", this.#redraw);
  }

  disconnectedCallback() {
    this.#resizes.disconnect();
    colourScheme.removeEventListener("change", this.#redraw);
  }

  show(scene) {
    this.#scene = scene;
    this.#redraw();
  }

  #reset() {
    this.#camera = { yawRad: Number(this.dataset.yawRad ?? -1.25), pitchRad: 0.55, zoom: 1 };
    this.#home = { ...this.#camera };
    this.#redraw();
  }

  #move(rightPx, downPx, factor = 1) {
    const { yawRad, pitchRad, zoom } = this.#camera;
    this.#camera = {
      yawRad: yawRad - rightPx * RAD_PER_PX,
      pitchRad: clamped(pitchRad + downPx * RAD_PER_PX, PITCH_RAD),
      zoom: clamped(zoom * factor, ZOOM),
    };
    this.#redraw();
  }

  #onKey(event) {
    const orbit = event.shiftKey && { ArrowLeft: [-20, 0], ArrowRight: [20, 0], ArrowUp: [0, -20], ArrowDown: [0, 20] }[event.key];
    if (!orbit) return;
    event.preventDefault();
    event.stopPropagation();
    this.#move(...orbit);
  }

  #draw() {
    this.#frame = null;
    const [scene, width, height] = [this.#scene, this.clientWidth * DENSITY, this.clientHeight * DENSITY];
    if (!scene || !width || !height) return;
    const context = Object.assign(this.#canvas, { width, height }).getContext("2d");
    const [project, pxPerM] = projection(this.#camera, this.#home, scene, width, height);
    const nearer = (leadM) => (point) => minus(project(point), [0, 0, leadM * pxPerM]);
    const rgb = (name) => token(this, name).match(/\w\w/g).map((digits) => Number.parseInt(digits, 16));
    const solids = scene.solids.map(({ piece, pose, colour }) => [moved(pose, piece.vertices_m), piece.triangles, rgb(colour)]);

    this.#drawTable(context, scene.table, project);
    painter.begin(width, height);
    for (const [points, triangles] of solids) paint(points.map(shadowOf).map(project), triangles, [0, 0, 0]);
    context.save();
    context.clip(); // to the table, whose outline is the path
    painter.flush(context, SHADOW_OPACITY);
    context.restore();

    painter.begin(width, height);
    for (const [points, triangles, colour] of solids) paint(points.map(project), triangles, colour);
    if (scene.cloud) paintDots(scene.cloud.points.map(nearer(DOT_LEAD_M)), rgb(scene.cloud.colour));
    painter.flush(context);
    scene.ghosts?.forEach(({ pieces, pose, colour, opacity }, n) => {
      for (const piece of pieces) paint(moved(pose, piece.vertices_m).map(nearer((n + 1) * GHOST_LEAD_M)), piece.triangles, rgb(colour));
      painter.flush(context, opacity);
    });
    this.#drawLabels(context, scene.labels ?? [], project);
  }

  #drawTable(context, { centre, size, gridM }, project) {
    const trace = (...points) =>
      points.forEach(([x, y], n) => context[n ? "lineTo" : "moveTo"](...project([centre[0] + x, centre[1] + y, 0]).slice(0, 2)));
    const [halfX, halfY] = size.map((side) => side / 2);
    const outline = () => trace([-halfX, -halfY], [halfX, -halfY], [halfX, halfY], [-halfX, halfY], [-halfX, -halfY]);
    Object.assign(context, { fillStyle: token(this, "surface"), strokeStyle: token(this, "line"), lineWidth: DENSITY });
    outline();
    context.fill();
    for (let x = gridM - halfX; x < halfX; x += gridM) trace([x, -halfY], [x, halfY]);
    for (let y = gridM - halfY; y < halfY; y += gridM) trace([-halfX, y], [halfX, y]);
    context.stroke();
    context.beginPath();
    outline();
    context.strokeStyle = token(this, "line-strong");
    context.stroke();
  }

  #drawLabels(context, labels, project) {
    Object.assign(context, { fillStyle: token(this, "text"), strokeStyle: token(this, "surface"), lineWidth: 3 * DENSITY, lineJoin: "round" });
    Object.assign(context, { font: `${12 * DENSITY}px ${token(this, "font")}`, textAlign: "center", textBaseline: "middle" });
    for (const { point, text } of labels) {
      const [x, y] = project(point);
      context.strokeText(text, x, y);
      context.fillText(text, x, y);
    }
  }
}

/** Rightwards, downwards and away, for a camera that stands in the direction of its yaw. */
function axesOf({ yawRad, pitchRad }) {
  const away = [-Math.cos(yawRad) * Math.cos(pitchRad), -Math.sin(yawRad) * Math.cos(pitchRad), -Math.sin(pitchRad)];
  const right = [-Math.sin(yawRad), Math.cos(yawRad), 0];
  return [right, cross(away, right), away];
}

/** The scale is what fits from the camera's first place, so that orbiting does not change it. */
function projection(camera, home, { framed, focus }, width, height) {
  const homeAxes = axesOf(home);
  const [lowest, highest] = bounds(framed.map((point) => homeAxes.map((axis) => dot(axis, point))));
  const [across, down] = minus(highest, lowest);
  const pxPerM = 0.9 * camera.zoom * Math.min(width / across, height / down);
  const middle = lowest.map((low, n) => (low + highest[n]) / 2);
  const homeCentre = [0, 1, 2].map((n) => dot(middle, homeAxes.map((axis) => axis[n])));
  const centre = focus?.map((own, n) => own + (homeCentre[n] - own) / Math.max(camera.zoom, 1) ** 2) ?? homeCentre;
  const [right, below, away] = axesOf(camera).map((axis) => axis.map((part) => part * pxPerM));
  const project = (point) => {
    const offset = minus(point, centre);
    return [width / 2 + dot(right, offset), height / 2 + dot(below, offset), dot(away, offset)];
  };
  return [project, pxPerM];
}

const shadowOf = ([x, y, z]) => [x + SHADOW_SLANT[0] * z, y + SHADOW_SLANT[1] * z, 0];

/** Both sides of a triangle are lit alike, as a scan's may face either way. */
function paint(points, triangles, colour) {
  for (const corners of triangles) {
    const [a, b, c] = corners.map((n) => points[n]);
    const normal = cross(minus(b, a), minus(c, a));
    const lit = (-Math.sign(normal[2]) * dot(normal, LIGHT)) / Math.sqrt(dot(normal, normal));
    painter.triangle(a, b, c, colour.map((part) => part * (0.66 + 0.33 * lit)));
  }
}

function paintDots(points, colour) {
  for (const [x, y, depth] of points) {
    const [left, right] = [[x - DOT_PX, y, depth], [x + DOT_PX, y, depth]];
    for (const tip of [y - DOT_PX, y + DOT_PX]) painter.triangle(left, right, [x, tip, depth], colour);
  }
}

customElements.define("solid-view", SolidView);
