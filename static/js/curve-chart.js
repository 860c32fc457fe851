// <curve-chart>: one curve of one run or of several, redrawn as points arrive and refined on zoom.
import { axis, colourScheme, plot, token } from "./charts.js";
import { curveTraces, plainText } from "./curve-traces.js";
import { address, coalesced, fetchJson, remember } from "./dom.js";

const POINT_BUDGET = 10_000; // of a whole chart
const MOST_LEGEND_ENTRIES = 12;
const VIEW_KEYS = ["x", "smoothing"];

class CurveChart extends HTMLElement {
  #listeners = new AbortController();
  #isVisible = false;
  #drawn = "";
  // Charts that are out of sight wait, as drawing takes cores from the runs.
  #observer = new IntersectionObserver((entries) => {
    this.#isVisible = entries.at(-1).isIntersecting;
    this.#load();
  }, { rootMargin: "300px" });

  #load = coalesced(async () => {
    if (document.hidden || !this.#isVisible) return;
    const query = new URLSearchParams(this.dataset.query);
    const zoom = this.#zoom;
    query.set("key", this.dataset.key);
    query.set("most_points", Math.min(1000, Math.round(POINT_BUDGET / this.#runs.length)));
    for (const name of VIEW_KEYS) if (address().get(name)) query.set(name, address().get(name));
    if (zoom) ["start", "end"].forEach((name, end) => query.set(name, zoom[end]));
    const lines = await fetchJson(`${this.dataset.url}?${query}`);
    const state = JSON.stringify([colourScheme.matches, zoom, query.get("x"), lines]);
    if (state === this.#drawn || String(zoom) !== String(this.#zoom)) return;
    await this.#draw(lines, zoom, query.get("x") === "seconds");
    if (!this.#drawn) this.#plot.on("plotly_relayout", (change) => this.#onZoom(change));
    this.#drawn = state;
  });

  get #plot() {
    return this.querySelector(".plot");
  }

  get #runs() {
    return this.dataset.runs.trim().split(" ").map(Number);
  }

  get #zoomName() {
    return `zoom.${this.#runs[0]}.${this.dataset.key}.${address().get("x") ?? "steps"}`;
  }

  get #zoom() {
    const ends = address().get(this.#zoomName)?.split("_").map(Number);
    return ends?.length === 2 && ends.every(Number.isFinite) ? ends : null;
  }

  connectedCallback() {
    const { signal } = this.#listeners;
    const isMine = (run) => !run || (run.has_points && this.#runs.includes(run.id));
    document.addEventListener("run-changed", (event) => isMine(event.detail) && this.#load(), { signal });
    document.addEventListener("view-changed", this.#load, { signal });
    colourScheme.addEventListener("change", this.#load, { signal });
    for (const button of this.querySelectorAll("button")) button.onclick = () => this.#export(button.value);
    this.#observer.observe(this);
  }

  disconnectedCallback() {
    this.#listeners.abort();
    this.#observer.disconnect();
    this.#isVisible = false;
    Plotly.purge(this.#plot);
  }

  #onZoom(change) {
    if (!Object.keys(change).some((name) => name.startsWith("xaxis."))) return;
    const { autorange, range } = this.#plot.layout.xaxis;
    remember({ [this.#zoomName]: autorange ? "" : range.join("_") });
    this.#load();
  }

  #draw(lines, zoom, isTime) {
    const shown = { visible: lines.length > 0 };
    const isShare = this.querySelector("h3").textContent.endsWith("(share)");
    const xRange = zoom ? { range: zoom } : { autorange: true, rangemode: "tozero" };
    const isOverlay = "overlay" in this.dataset;
    return plot(this.#plot, curveTraces(this, lines), {
      margin: { l: 44, r: 12, t: 10, b: 38 },
      hovermode: isOverlay ? "closest" : "x",
      showlegend: isOverlay && lines.length <= MOST_LEGEND_ENTRIES,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", tracegroupgap: 0 },
      uirevision: `${zoom} ${isTime}`,
      xaxis: axis(this, isTime ? "wall time (s)" : this.dataset.stepLabel, { ...xRange, ...shown }),
      yaxis: axis(this, "", { fixedrange: true, ...(isShare && { range: [-0.04, 1.04] }), ...shown }),
      annotations: shown.visible ? [] : [{ text: "No points", showarrow: false, xref: "paper", yref: "paper", x: 0.45, y: 0.4 }],
    });
  }

  /** A picture stands alone, so it gets a background, a legend and its title. */
  #export(format) {
    if (!this.#drawn) return;
    const { data, layout } = this.#plot;
    const yaxis = { ...layout.yaxis, title: { text: plainText(this.querySelector("h3").textContent) } };
    const alone = { ...layout, yaxis, showlegend: true, paper_bgcolor: token(this, "surface"), margin: { l: 64, r: 24, t: 24, b: 52 } };
    Plotly.downloadImage({ data, layout: alone }, { format, width: 900, height: 500, scale: format === "png" ? 2 : 1, filename: this.dataset.key });
  }
}

customElements.define("curve-chart", CurveChart);

document.addEventListener("change", ({ target }) => {
  if (!VIEW_KEYS.includes(target.name)) return;
  remember({ [target.name]: target.value });
  document.dispatchEvent(new Event("view-changed"));
});
