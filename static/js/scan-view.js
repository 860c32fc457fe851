// <scan-view>: a scan in the chosen unit beside a can, or its convex pieces in the chosen stable pose.
import { fetchJson, html } from "./dom.js";
import "./solid-view.js";
import { bounds, cornersOf, lathed, minus, moved, placeAt } from "./solids.js";

const CAN_RADIUS_M = 0.033;
const CAN_HEIGHT_M = 0.115;
const CAN = lathed([[0.025, 0], [CAN_RADIUS_M, 0.008], [CAN_RADIUS_M, 0.102], [0.027, CAN_HEIGHT_M], [0.025, 0.112], [0, 0.112]]);
const GAP_M = 0.03;
const GRID_M = 0.01;
const PIECE_COLOURS = ["box", "series-0", "series-1", "series-2", "series-3", "series-4", "series-5", "line-strong"];

function besideCan({ vertices_m: vertices, triangles }, metres) {
  const piece = { vertices_m: vertices.map((point) => point.map((part) => part * metres)), triangles };
  const [lowest, highest] = bounds(piece.vertices_m);
  const [lengthM, widthM] = minus(highest, lowest);
  const solids = [
    { piece, pose: placeAt(-highest[0] - GAP_M, -lowest[1] - widthM / 2, -lowest[2]), colour: "box" },
    { piece: CAN, pose: placeAt(CAN_RADIUS_M, 0), colour: "arm" },
  ];
  const gridM = lengthM > 0.3 ? 10 * GRID_M : GRID_M;
  const size = [lengthM + 2 * CAN_RADIUS_M + GAP_M, Math.max(widthM, 2 * CAN_RADIUS_M)].map((side) => Math.ceil(side / gridM + 2) * gridM);
  const table = { centre: [CAN_RADIUS_M - (lengthM + GAP_M) / 2, 0], size, gridM };
  const labels = [{ point: [CAN_RADIUS_M, 0, CAN_HEIGHT_M + 0.025], text: `330 ml can, ${CAN_HEIGHT_M * 1000} mm` }];
  const points = solids.flatMap(({ piece: own, pose }) => moved(pose, own.vertices_m));
  return { table, solids, labels, framed: [...cornersOf(table), ...points, labels[0].point] };
}

/** The view is the same for every pose, so that they compare. */
function resting(pieces, { radius_m: radiusM, stable_poses: poses }, number) {
  const sideM = Math.ceil((2 * radiusM) / GRID_M) * GRID_M;
  const table = { centre: [0, 0], size: [sideM, sideM], gridM: GRID_M };
  const solids = pieces.map((piece, n) => ({ piece, pose: poses[number].pose, colour: PIECE_COLOURS[n] }));
  const points = poses.flatMap(({ pose }) => pieces.flatMap((piece) => moved(pose, piece.vertices_m)));
  return { table, solids, framed: [...cornersOf(table), ...points] };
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
    this.onchange = () => {
      const { value, dataset } = this.querySelector(":checked");
      view.show(facts ? resting(drawing.pieces, JSON.parse(facts.textContent), value) : besideCan(drawing.pieces[0], Number(dataset.metres)));
    };
    this.onchange();
  }
}

customElements.define("scan-view", ScanView);
