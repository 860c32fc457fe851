// An episode of the rearrange skill: one step in three dimensions.
import "./solid-view.js";
import { cornersOf, lathed, placeAt } from "./solids.js";

const BASE = lathed([[0.095, 0], [0.09, 0.06], [0.06, 0.14], [0, 0.14]]); // the Panda's, which no episode holds
const GRID_M = 0.05;
const FRAMED_HEIGHT_M = 0.36;

/** Returns a function that draws a step. Zoomed in, the view follows the object. */
export function spatialScene(view, episode) {
  const { pieces, links, table_centre_m: centre, table_size_m: size } = episode;
  const table = { centre, size, gridM: GRID_M };
  const framed = [...cornersOf(table), [...centre, FRAMED_HEIGHT_M]];
  const goal = { pieces, pose: episode.goal, colour: "good", opacity: 0.38 };
  const estimate = (step) => ({ pieces, pose: episode.estimated_pose[step], colour: "estimate", opacity: 0.2 });
  return (step) =>
    view.show({
      table,
      framed,
      focus: episode.pose[step].slice(0, 3),
      solids: [
        { piece: BASE, pose: placeAt(0, 0), colour: "arm" },
        ...links.map((piece, n) => ({ piece, pose: episode.link_poses[step][n], colour: n === links.length - 1 ? "finger" : "arm" })),
        ...pieces.map((piece) => ({ piece, pose: episode.pose[step], colour: "box" })),
      ],
      ghosts: episode.estimated_pose ? [estimate(step), goal] : [goal],
      cloud: episode.clouds_m && { points: episode.clouds_m[step], colour: "surface-force" },
    });
}
