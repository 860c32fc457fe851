// <run-curves>: a chart for each curve of a run, redrawn as points arrive.
import { axis, colourScheme, plot, token } from "./charts.js";
import { coalesced, fetchJson, html } from "./dom.js";

const MOST_POINTS = 1000;
const MOST_MARKERS = 30;

class RunCurves extends HTMLElement {
  #charts = new Map(); // by key: {element, curve, drawn}
  #listeners = new AbortController();
  // Charts that are out of sight wait, as drawing takes cores from the run.
  #visible = new Set();
  #observer = new IntersectionObserver((entries) => {
    for (const entry of entries) this.#visible[entry.isIntersecting ? "add" : "delete"](entry.target);
    this.#draw();
  }, { rootMargin: "600px" });

  #load = coalesced(async () => {
    if (document.hidden) return;
    for (const curve of await fetchJson(`${this.dataset.url}?most_points=${MOST_POINTS}`)) {
      if (!this.#charts.has(curve.key)) this.#addChart(curve);
      this.#charts.get(curve.key).curve = curve;
    }
    this.#draw();
  });

  connectedCallback() {
    const { signal } = this.#listeners;
    const isMine = (run) => !run || run.id === Number(this.dataset.run);
    document.addEventListener("run-changed", (event) => isMine(event.detail) && this.#load(), { signal });
    colourScheme.addEventListener("change", () => this.#draw(), { signal });
    this.#load();
  }

  disconnectedCallback() {
    this.#listeners.abort();
    this.#observer.disconnect();
  }

  #addChart({ key, label }) {
    const element = html("div", { class: "plot", "data-key": key });
    const title = html("h3", { class: "run-name" }, label);
    this.append(html("section", { class: "card" }, title, html("small", {}, this.dataset.name), element));
    this.#charts.set(key, { element });
    this.#observer.observe(element);
  }

  #draw() {
    for (const chart of this.#charts.values()) {
      const { element, curve } = chart;
      const state = `${colourScheme.matches} ${curve.steps.length} ${curve.seconds.at(-1)}`;
      if (!this.#visible.has(element) || chart.drawn === state) continue;
      chart.drawn = state;
      const mode = curve.steps.length > MOST_MARKERS ? "lines" : "lines+markers";
      const line = { color: token(this, "series"), width: 2 };
      const shown = { visible: curve.steps.length > 0 };
      const share = curve.label.endsWith("(share)") ? { range: [-0.04, 1.04] } : {};
      plot(element, [{ x: curve.steps, y: curve.values, mode, line, marker: { size: 5 }, hovertemplate: "%{y:.4~g} at %{x:,}<extra></extra>" }], {
        margin: { l: 44, r: 12, t: 10, b: 38 },
        hovermode: "x",
        xaxis: axis(this, this.dataset.stepLabel, { rangemode: "tozero", ...shown }),
        yaxis: axis(this, "", { ...share, ...shown }),
        annotations: shown.visible ? [] : [{ text: "No points", showarrow: false, xref: "paper", yref: "paper", x: 0.45, y: 0.4 }],
      });
    }
  }
}

customElements.define("run-curves", RunCurves);
