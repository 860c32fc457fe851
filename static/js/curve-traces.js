// The lines of /api/compare/curves as Plotly traces.
import { token } from "./charts.js";

const MOST_MARKERS = 30;
const DASHES = ["solid", "dash", "dot", "dashdot"];

/** Plotly reads tags and entities in any label. */
export const plainText = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

const isAlone = (values, index) => (values[index - 1] ?? null) === null && (values[index + 1] ?? null) === null;

/** One closed outline for each stretch between gaps. */
function bandOutline({ x, low, high }) {
  const stretches = [[]];
  x.forEach((_, index) => (low[index] === null ? stretches.push([]) : stretches.at(-1).push(index)));
  const around = (out, back) => stretches.flatMap((part) => [...part.map((i) => out[i]), ...part.toReversed().map((i) => back[i]), null]);
  return { x: around(x, x), y: around(low, high) };
}

export function curveTraces(element, lines) {
  return lines.flatMap((line, index) => {
    const color = token(element, `series-${line.colour}`);
    const dash = DASHES[lines.slice(0, index).filter((other) => other.colour === line.colour).length % DASHES.length];
    const shared = { legendgroup: String(index), name: plainText(line.low ? `${line.name} (n = ${line.runs})` : line.name) };
    // A point between two gaps has no line to show it.
    const size = line.y.map((_, place) => (line.y.length <= MOST_MARKERS || isAlone(line.y, place) ? 5 : 0));
    const marks = size.some(Boolean) ? { mode: "lines+markers", marker: { size, opacity: 1, line: { width: 0 } } } : { mode: "lines" };
    const curve = { ...shared, ...marks, x: line.x, y: line.y, line: { color, dash, width: 2 }, hovertemplate: "%{y:.4~g} at %{x:,.6~g}" };
    const band = { ...shared, mode: "none", fill: "toself", fillcolor: `${color}2e`, hoverinfo: "skip", showlegend: false };
    return line.low ? [{ ...band, ...bandOutline(line) }, curve] : [curve];
  });
}
