// What the episode viewer says in words.
import { html } from "./dom.js";

const MOST_PER_GROUP = 500;
const WORLD = {
  length_m: ["Length", 1000, 0, " mm"],
  height_m: ["Height", 1000, 0, " mm"],
  radius_m: ["Radius", 1000, 0, " mm"],
  mass_kg: ["Mass", 1000, 0, " g"],
  table_friction: ["μ table", 1, 2, ""],
  wall_friction: ["μ wall", 1, 2, ""],
  finger_friction: ["μ finger", 1, 2, ""],
  restitution: ["Restitution", 1, 2, ""],
};

const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

function worldValue(key, value) {
  const [, scale, decimals, unit] = WORLD[key];
  return (value * scale).toFixed(decimals) + unit;
}

/** Groups of options, failures first. Within each half, the order of the run: the headline controller leads. */
export function episodeOptions(headers, first = 0, last = Infinity) {
  const [failed, others] = [new Map(), new Map()];
  headers.forEach(({ controller, world, object, outcome }, number) => {
    if (number < first || number > last) return;
    const hasFailed = outcome && !outcome.clean_success;
    const title = capitalised(outcome ? `${controller}, ${hasFailed ? "failed" : "clean"}` : `${controller}s`);
    const groups = hasFailed ? failed : others;
    if (!groups.has(title)) groups.set(title, []);
    const sizes = ["length_m", "mass_kg"].filter((key) => key in world).map((key) => worldValue(key, world[key]));
    const words = [object, ...(hasFailed ? [outcome.cause] : sizes)].filter(Boolean).join(", ");
    const text = `${hasFailed ? "✕" : "✓"} ${number}${words && ` · ${words}`}`;
    groups.get(title).push({ number, text });
  });
  return [...failed, ...others].map(([title, episodes]) => {
    const listed = episodes.slice(0, MOST_PER_GROUP);
    const options = listed.map(({ number, text }) => html("option", { value: number, title: text }, text));
    return html("optgroup", { label: listed.length < episodes.length ? `${title}, the first ${listed.length}` : title }, ...options);
  });
}

export function caption(number, { controller, object, outcome }) {
  if (!outcome) return [html("strong", {}, `Plan ${number}`), html("span", { class: "muted" }, " with the forces of finger and surfaces")];
  const angle = `${Math.round(outcome.final_angle_deg)}°`;
  const distanceM = outcome.final_distance_m ?? null;
  const end = distanceM === null ? `at ${angle}` : `${(distanceM * 1000).toFixed(0)} mm and ${angle} off`;
  return [
    html("strong", {}, `${capitalised(controller)}, episode ${number}${object ? `: ${object}` : ""} `),
    outcome.clean_success ? html("span", { class: "status finished" }, "clean success") : html("span", { class: "status failed" }, outcome.cause),
    html("span", { class: "muted" }, ` ends ${end}, peak ${outcome.peak_force_n.toFixed(1)} N`),
  ];
}

/** The true values, each above the student's estimate at this step. */
export function worldFacts({ header, estimates }, step) {
  const fact = (title, truth, estimate) =>
    html("div", {}, html("dt", {}, title), html("dd", {}, truth), estimates ? html("dd", { class: "estimated" }, estimate) : null);
  const facts = Object.entries(WORLD).filter(([key]) => key in header.world).map(([key, [title]]) =>
    fact(title, worldValue(key, header.world[key]), estimates?.[key] ? worldValue(key, estimates[key][step]) : ""),
  );
  if ("other_face" in header.world) facts.push(fact("Goal", header.world.other_face ? "another face" : "same face"));
  return estimates ? [fact("\u00a0", "True", "Estimate"), ...facts] : facts;
}
