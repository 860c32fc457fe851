// A plan's contact modes, read from how the box moves at each point that it touches.

const STUCK_M = 0.00005; // in one step; positions are stored to a hundredth of a millimetre
const ON_TABLE_M = 0.0001;

const turned = ([y, z], angle) => [y * Math.cos(angle) - z * Math.sin(angle), y * Math.sin(angle) + z * Math.cos(angle)];
const inBox = (point, [y, z, angle]) => turned([point[0] - y, point[1] - z], -angle);

/** Pairs of a contact and its mode: sticking, sliding or apart. */
export function contactModes(episode, step, tipRadiusM) {
  const { pose, fingertip_m: tips } = episode;
  const other = step + 1 < pose.length ? step + 1 : step - 1;
  const modeOf = (here, there, rolledM = 0) => {
    const [first, second] = [inBox(here, pose[step]), inBox(there, pose[other])];
    return Math.hypot(first[0] - second[0], first[1] - rolledM - second[1]) < STUCK_M ? "sticking" : "sliding";
  };
  const contacts = [...episode.surface_forces[step]]; // the table's comes first
  const table = contacts.length === 2 || contacts[0]?.[1] < ON_TABLE_M ? contacts.shift() : null;
  const surface = (point) => (point ? modeOf(point, point) : "apart");
  const rolledM = tipRadiusM * (pose[other][2] - pose[step][2]); // a round tip that sticks rolls along the face
  return [["Finger", modeOf(tips[step], tips[other], rolledM)], ["Table", surface(table)], ["Wall or lip", surface(contacts[0])]];
}
