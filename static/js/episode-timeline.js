// An episode's curves on one time axis, with a playhead.
import { axis, plot, token } from "./charts.js";

const MARGIN = { l: 48, r: 8, t: 28, b: 38 };
const PANEL_GAP = 0.08;
const GOAL_BAND_DEG = [85, 95];

const degrees = (radians) => (radians * 180) / Math.PI;

/** From the top. Each has a `title` and `curves`, and perhaps a `goal` band, a `limit` and options for its `axis`. */
function pivotPanels(episode) {
  const angles = [{ name: "angle", y: episode.pose.map((pose) => degrees(pose[2])), colour: "box-edge" }];
  if (episode.estimates) angles.push({ name: "estimate", y: episode.estimates.angle_rad.map(degrees), colour: "estimate", dash: "dot" });
  const force = { y: episode.force_n.map((newtons) => Math.hypot(...newtons)), colour: "force" };
  return [
    { title: "Box angle (°)", curves: angles, goal: GOAL_BAND_DEG, axis: { dtick: 30 } },
    // A plan's few newtons would lie flat under the limit.
    { title: "Finger force (N)", curves: [force], limit: episode.header.outcome ? episode.force_limit_n : null },
  ];
}

function spatialPanels(episode) {
  const distance = { y: episode.distance_m.map((metres) => metres * 1000), colour: "box-edge" };
  const rotation = { y: episode.rotation_rad.map(degrees), colour: "box-edge" };
  return [
    { title: "Distance (mm)", curves: [distance], goal: [0, episode.goal_distance_m * 1000] },
    { title: "Rotation (°)", curves: [rotation], goal: [0, degrees(episode.goal_rotation_rad)] },
    { title: "Force (N)", curves: [{ y: episode.force_n, colour: "force" }] },
  ];
}

/** Draws the charts, and returns a function that moves the playhead to a step. */
export function episodeTimeline(container, episode, seek) {
  const [chart, playhead] = container.children;
  const times = episode.time_s;
  const [startS, endS] = [times[0], times.at(-1)];
  const colour = (name) => token(chart, name);
  const panels = episode.space === "3d" ? spatialPanels(episode) : pivotPanels(episode);
  const [traces, shapes, annotations, axes] = [[], [], [], {}];
  panels.forEach(({ title, curves, goal, limit, axis: options }, n) => {
    const number = n ? n + 1 : "";
    const [yaxis, share] = [`y${number}`, (1 + PANEL_GAP) / panels.length];
    const domain = [(panels.length - n - 1) * share, 1 - n * share];
    axes[`yaxis${number}`] = axis(chart, title, { domain, rangemode: "tozero", fixedrange: true, ...options });
    const limits = limit ? [{ y: times.map(() => limit), colour: "muted", dash: "dash", width: 1 }] : [];
    for (const { name, y, colour: own, dash, width = 2 } of [...curves, ...limits]) {
      traces.push({ name, x: times, y, yaxis, mode: "lines", showlegend: Boolean(name), line: { color: colour(own), dash, width } });
    }
    if (limit) annotations.push({ text: "limit", xref: "paper", x: 1, yref: yaxis, y: limit, yanchor: "top", showarrow: false });
    if (goal) shapes.push({ type: "rect", xref: "paper", x0: 0, x1: 1, yref: yaxis, y0: goal[0], y1: goal[1], fillcolor: colour("good"), opacity: 0.15, line: { width: 0 } });
  });
  plot(chart, traces, {
    margin: { ...MARGIN, autoexpand: false },
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", itemclick: false, itemdoubleclick: false },
    hovermode: false,
    dragmode: false,
    xaxis: axis(chart, "Time (s)", { range: [startS, endS], anchor: `y${panels.length}`, fixedrange: true }),
    ...axes,
    annotations,
    shapes,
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
