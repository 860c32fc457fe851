// An episode's angle and force on one time axis, with a playhead.
import { axis, plot, token } from "./charts.js";

const MARGIN = { l: 48, r: 8, t: 28, b: 38 };
const GOAL_BAND_DEG = [85, 95];

const degrees = (radians) => (radians * 180) / Math.PI;

/** Draws the charts, and returns a function that moves the playhead to a step. */
export function episodeTimeline(container, episode, seek) {
  const [chart, playhead] = container.children;
  const times = episode.time_s;
  const [startS, endS] = [times[0], times.at(-1)];
  const colour = (name) => token(chart, name);
  const trace = (name, y, colourName, extra) => ({ name, x: times, y, mode: "lines", ...extra, line: { color: colour(colourName), width: 2, ...extra?.line } });
  const forcesN = episode.force_n.map((force) => Math.hypot(...force));
  const traces = [trace("angle", episode.pose.map((pose) => degrees(pose[2])), "box-edge")];
  if (episode.estimates) traces.push(trace("estimate", episode.estimates.angle_rad.map(degrees), "estimate", { line: { dash: "dot" } }));
  traces.push(trace("force", forcesN, "force", { yaxis: "y2", showlegend: false }));
  // A plan's few newtons would lie flat under the limit.
  if (episode.header.outcome) {
    traces.push(trace("limit", times.map(() => episode.force_limit_n), "muted", { yaxis: "y2", showlegend: false, line: { dash: "dash", width: 1 } }));
  }
  const [y0, y1] = GOAL_BAND_DEG;
  plot(chart, traces, {
    margin: { ...MARGIN, autoexpand: false },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: false,
    dragmode: false,
    xaxis: axis(chart, "Time (s)", { range: [startS, endS], anchor: "y2", fixedrange: true }),
    yaxis: axis(chart, "Box angle (°)", { domain: [0.54, 1], dtick: 30, rangemode: "tozero", fixedrange: true }),
    yaxis2: axis(chart, "Finger force (N)", { domain: [0, 0.46], rangemode: "tozero", fixedrange: true }),
    annotations: episode.header.outcome ? [{ text: "limit", xref: "paper", x: 1, yref: "y2", y: episode.force_limit_n, yanchor: "top", showarrow: false }] : [],
    shapes: [{ type: "rect", xref: "paper", x0: 0, x1: 1, y0, y1, fillcolor: colour("good"), opacity: 0.15, line: { width: 0 } }],
  });

  container.onpointerdown = container.onpointermove = (event) => {
    const { left, width } = container.getBoundingClientRect();
    const share = (event.clientX - left - MARGIN.l) / (width - MARGIN.l - MARGIN.r);
    if (event.buttons) seek(startS + share * (endS - startS));
  };
  playhead.style.insetBlock = `${MARGIN.t}px ${MARGIN.b}px`;
  return (step) => {
    const share = (times[step] - startS) / (endS - startS || 1);
    playhead.style.left = `calc(${MARGIN.l}px + ${share} * (100% - ${MARGIN.l + MARGIN.r}px))`;
  };
}
