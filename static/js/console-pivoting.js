// What the console draws for pivoting alone.
import { element, fixed, millimetres, outline, token } from "./console-panels.js";
import { arrow, box, finger, frame, goal, surfaces } from "./scene.js";

const LIMIT_ARROW_M = 0.1;
const COMMAND_SCALE = 3; // a command of a few millimetres would hide behind the tip

export function drawOverImage(pen, state) {
  pen.setLineDash([7, 4]);
  pen.strokeStyle = token("--estimate-on-image");
  if (state.belief_px) pen.stroke(outline([state.belief_px]));
}

export function drawScene(state, facts) {
  const drawing = element("scene");
  const [lengthM, heightM] = state.box_m;
  const headM = 1.3 * frame(drawing, lengthM + 0.15, Math.max(lengthM, facts.barrier_height_m) + 0.06);
  const [tip, force, belief] = [state.fingertip_m.slice(1), state.force_n.slice(1), state.belief];
  drawing.replaceChildren(
    surfaces(facts.barrier_height_m),
    goal(lengthM, heightM),
    ...(state.tag_pose ? [box("box", state.tag_pose, lengthM, heightM)] : []),
    ...("y_m" in belief ? [box("estimate", [belief.y_m, belief.z_m, belief.angle_rad], belief.length_m, belief.height_m)] : []),
    finger(tip, facts.tip_radius_m),
    arrow("force", tip, force.map((n) => (n / facts.force_limit_n) * LIMIT_ARROW_M), headM),
    ...(state.offset_m ? [arrow("surface-force", tip, state.offset_m.map((m) => m * COMMAND_SCALE), headM)] : []),
  );
}

export function beliefRows(state) {
  const belief = "y_m" in state.belief && state.belief;
  const contacts = { on_table: "table", at_barrier: "wall", standing: "standing" };
  return {
    Angle: belief && `${fixed((belief.angle_rad * 180) / Math.PI)}°`,
    Size: belief && millimetres([belief.length_m, belief.height_m], 0, " × "),
    Mass: belief && `${fixed(belief.mass_kg * 1000)} g`,
    "Table friction": belief && fixed(belief.table_friction, 2),
    "Wall friction": belief && fixed(belief.wall_friction, 2),
    "Finger friction": belief && fixed(belief.finger_friction, 2),
    Contacts: belief && Object.keys(contacts).filter((key) => belief[key] > 0.5).map((key) => contacts[key]).join(", "),
  };
}
