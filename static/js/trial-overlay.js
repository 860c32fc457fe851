// <trial-overlay>: each trial as a line, over the median and the middle 80% of the simulated episodes.
import { axis, colourScheme, plot, token } from "./charts.js";
import { fetchJson, html } from "./dom.js";

const SIGNALS = [
  ["Angle (°)", 180 / Math.PI],
  ["Force along y (N)", 1],
  ["Force along z (N)", 1],
  ["Fingertip y (mm)", 1000],
  ["Fingertip z (mm)", 1000],
];
const CHARTS = [[null, 0], [null, 1], [null, 2], [3, 4]]; // the signals on x and y; null is time

class TrialOverlay extends HTMLElement {
  #listeners = new AbortController();

  async connectedCallback() {
    const overlay = await fetchJson(this.dataset.url);
    const names = Object.keys(overlay.simulations).map((name, number) => html("span", { class: `run-name series-${number + 2}` }, name));
    this.replaceChildren(html("p", {}, html("span", { class: "run-name trials" }, "Trials"), ...names), ...CHARTS.map(() => html("div", { class: "plot" })));
    const draw = () => this.querySelectorAll(".plot").forEach((element, number) => this.#draw(element, overlay, ...CHARTS[number]));
    colourScheme.addEventListener("change", draw, { signal: this.#listeners.signal });
    draw();
  }

  disconnectedCallback() {
    this.#listeners.abort();
    this.querySelectorAll(".plot").forEach((element) => Plotly.purge(element));
  }

  #draw(element, overlay, across, up) {
    const values = (rows, signal) => rows.map((row, step) => (signal === null ? step * overlay.step_s : row[signal] && row[signal] * SIGNALS[signal][1]));
    const line = (rows, name, color, width, more) => ({ x: values(rows, across), y: values(rows, up), name, mode: "lines", line: { color, width }, ...more });
    const simulated = Object.entries(overlay.simulations).flatMap(([name, [low, median, high]], number) => {
      const colour = token(this, `series-${number + 2}`);
      const band = [line(low, name, colour, 0, { hoverinfo: "skip" }), line(high, name, colour, 0, { hoverinfo: "skip", fill: "tonexty", fillcolor: `${colour}26` })];
      return [...(across === null ? band : []), line(median, name, colour, 2.5)];
    });
    const trials = Object.entries(overlay.trials).map(([name, rows]) => line(rows, `Trial ${name}`, token(this, "text"), 1, { opacity: 0.6 }));
    plot(element, [...simulated, ...trials], {
      margin: { t: 6, r: 10, b: 38, l: 48 },
      xaxis: axis(this, across === null ? "Time (s)" : SIGNALS[across][0]),
      yaxis: axis(this, SIGNALS[up][0], across === null ? {} : { scaleanchor: "x" }),
    });
  }
}

customElements.define("trial-overlay", TrialOverlay);
