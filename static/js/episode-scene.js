// One step of an episode, drawn to scale.
import { arrow, box, dimension, finger, frame, goal, label, line, surfaces } from "./scene.js";

const LONGEST_ARROW_M = 0.07;
const RULER_M = 0.05;

/** Returns a function that draws a step. The view and the scale of forces hold still through the episode. */
export function episodeScene(drawing, episode, tipRadiusM) {
  const { length_m: lengthM, height_m: heightM } = episode.header.world;
  const tips = episode.fingertip_m;
  const farM = Math.max(lengthM, ...tips.map(([y]) => y)) + 0.11;
  const topM = Math.max(episode.barrier_height_m, Math.hypot(lengthM, heightM), ...tips.map(([, z]) => z)) + 0.025;
  const textM = 1.15 * frame(drawing, farM, topM);
  const forces = [...episode.force_n, ...(episode.surface_forces ?? []).flat().map((contact) => contact.slice(2))];
  const peakN = Math.max(0.1, ...forces.map((force) => Math.hypot(...force)));
  const metresPerN = LONGEST_ARROW_M / peakN;
  const force = (className, start, newtons) => arrow(className, start, newtons.map((n) => n * metresPerN), textM * 1.2);

  const keyZ = -0.016;
  const decadeN = 10 ** Math.floor(Math.log10(peakN));
  const keyN = [5 * decadeN, 2 * decadeN].find((newtons) => newtons <= peakN) ?? decadeN;
  const keyText = (y, text) => label([y + textM / 2, keyZ - textM / 3], text, "start");
  const keyArrowY = RULER_M + 5 * textM; // each entry starts after the words of the last
  const keyArrowEndY = keyArrowY + keyN * metresPerN;
  const keyBoxY = keyArrowEndY + 5 * textM;
  const legend = () => [
    dimension([0, keyZ], [RULER_M, keyZ], textM / 3),
    keyText(RULER_M, `${RULER_M * 1000} mm`),
    force("force", [keyArrowY, keyZ], [keyN, 0]),
    keyText(keyArrowEndY, `${keyN} N`),
    ...(episode.estimates ? [box("estimate", [keyBoxY, keyZ, 0], 2 * textM, textM), keyText(keyBoxY + textM, "estimate")] : []),
  ];

  function estimatedBox(step) {
    const at = (key, otherwise) => episode.estimates[key]?.[step] ?? otherwise;
    return box("estimate", [at("y_m"), at("z_m"), at("angle_rad")], at("length_m", lengthM), at("height_m", heightM));
  }

  return (step) =>
    drawing.replaceChildren(
      surfaces(episode.barrier_height_m),
      goal(lengthM, heightM),
      box("box", episode.pose[step], lengthM, heightM),
      ...(episode.estimates ? [estimatedBox(step)] : []),
      line("trail", tips.slice(0, step + 1)),
      finger(tips[step], tipRadiusM),
      ...(episode.surface_forces?.[step] ?? []).map(([y, z, ...newtons]) => force("surface-force", [y, z], newtons)),
      force("force", tips[step], episode.force_n[step]),
      ...legend(),
    );
}
