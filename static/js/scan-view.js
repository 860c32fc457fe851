// <scan-view>: a scan in the chosen unit beside a can, or its convex pieces in each stable pose.
import { fetchJson, html } from "./dom.js";
import "./solid-view.js";
import { bounds, cornersOf, lathed, minus, moved, placeAt } from "./solids.js";

const CAN_RADIUS_M = 0.033;
const CAN_HEIGHT_M = 0.115;
const CAN = lathed([[0.025, 0], [CAN_RADIUS_M, 0.008], [CAN_RADIUS_M, 0.102], [0.027, CAN_HEIGHT_M], [0.025, 0.112], [0, 0.112]]);
const GAP_M = 0.03;
const PIECE_COLOURS = ["box", "series-0", "series-1", "series-2", "series-3", "series-4", "series-5", "line-strong"];

function besideCan({ vertices_m: vertices, triangles }, metres) {
  const piece = { vertices_m: vertices.map((point) => point.map((part) => part * metres)), triangles };
  const [lowest, highest] = bounds(piece.vertices_m);
  const [lengthM, widthM] = minus(highest, lowest);
  const solids = [
    { piece, pose: placeAt(-highest[0] - GAP_M, -lowest[1] - widthM / 2, -lowest[2]), colour: "box" },
    { piece: CAN, pose: placeAt(CAN_RADIUS_M, 0), colour: "arm" },
  ];
  const gridM = lengthM > 0.3 ? 0.1 : 0.01;
  const size = [lengthM + 2 * CAN_RADIUS_M + GAP_M, Math.max(widthM, 2 * CAN_RADIUS_M)].map((side) => Math.ceil(side / gridM + 2) * gridM);
  const table = { centre: [CAN_RADIUS_M - (lengthM + GAP_M) / 2, 0], size, gridM };
  const labels = [{ point: [CAN_RADIUS_M, 0, CAN_HEIGHT_M + 0.025], text: `330 ml can, ${CAN_HEIGHT_M * 1000} mm` }];
  return framedScene(table, solids, labels);
}

function inEachPose(pieces, { radius_m: radiusM, stable_poses: poses }) {
  const gridM = 2.3 * radiusM;
  const rows = Math.max(Math.round(Math.sqrt(poses.length / 1.5)), 1);
  const columns = Math.ceil(poses.length / rows);
  const places = poses.map((_, n) => [(n % columns) * gridM, -Math.floor(n / columns) * gridM]);
  const solids = poses.flatMap(({ pose: [x, y, ...rest] }, n) =>
    pieces.map((piece, own) => ({ piece, pose: [x + places[n][0], y + places[n][1], ...rest], colour: PIECE_COLOURS[own] })),
  );
  const labels = poses.map(({ chance }, n) => ({ point: [places[n][0], places[n][1] - 0.4 * gridM, 0], text: `${Math.round(100 * chance)}%` }));
  const table = { centre: [((columns - 1) * gridM) / 2, ((1 - rows) * gridM) / 2], size: [columns * gridM, rows * gridM], gridM };
  return framedScene(table, solids, labels);
}

function framedScene(table, solids, labels) {
  const points = solids.flatMap(({ piece, pose }) => moved(pose, piece.vertices_m));
  return { table, solids, labels, framed: [...cornersOf(table), ...points, ...labels.map(({ point }) => point)] };
}

class ScanView extends HTMLElement {
  // A set may have a hundred, so each is fetched only as it nears the window.
  #nearing = new IntersectionObserver((entries) => entries.at(-1).isIntersecting && this.#open(), { rootMargin: "50%" });

  connectedCallback() {
    this.#nearing.observe(this);
  }

  async #open() {
    this.#nearing.disconnect();
    const [view, facts] = [this.querySelector("solid-view"), this.querySelector("script")];
    const drawing = await fetchJson(this.dataset.url).catch(() => null);
    if (!drawing) return view.replaceWith(html("p", { class: "error" }, "Its drawing could not be read."));
    if (facts) return view.show(inEachPose(drawing.pieces, JSON.parse(facts.textContent)));
    this.onchange = () => view.show(besideCan(drawing.pieces[0], Number(this.querySelector(":checked").dataset.metres)));
    this.onchange();
  }
}

customElements.define("scan-view", ScanView);
