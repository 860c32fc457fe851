// <task-scene data-scene="…">: a task at its start, with its smallest and largest box and the goal.
import { svg } from "./dom.js";
import { box, dimension, finger, frame, goal, label, surfaces } from "./scene.js";

const millimetres = (span) => `${[...new Set(span.map((metres) => +(metres * 1000).toFixed(1)))].join("–")} mm`;

class TaskScene extends HTMLElement {
  connectedCallback() {
    const scene = JSON.parse(this.dataset.scene);
    const [lengths, heights] = [scene.length_m, scene.height_m];
    const gapM = (scene.gap_m[0] + scene.gap_m[1]) / 2;
    const [endM, topM] = [gapM + lengths[1], heights[1]];
    const lying = (className, end) => box(className, [gapM + lengths[end] / 2, heights[end] / 2, 0], lengths[end], heights[end]);
    const description = `A box ${millimetres(lengths)} long and ${millimetres(heights)} high`;
    const drawing = svg("svg", { class: "scene", role: "img", "aria-label": description });
    const textM = frame(drawing, scene.fingertip_m[0] + 0.08, Math.max(lengths[1], topM, scene.barrier_height_m) + 0.02);
    drawing.append(
      surfaces(scene.barrier_height_m),
      goal(lengths[1], heights[1]),
      lying("box largest", 1),
      lying("box", 0),
      finger(scene.fingertip_m, scene.tip_radius_m),
    );
    if (scene.dimensions) {
      drawing.append(
        dimension([gapM, -textM], [endM, -textM], textM / 3),
        label([(gapM + endM) / 2, -2.4 * textM], millimetres(lengths)),
        dimension([endM + textM, 0], [endM + textM, topM], textM / 3),
        label([endM + textM, topM + 0.7 * textM], millimetres(heights)),
        label([topM / 2, lengths[1] + 0.6 * textM], "goal"),
        scene.barrier_height_m ? label([-textM / 2, -1.4 * textM], scene.barrier_height_m < heights[0] ? "lip" : "wall", "end") : "",
      );
    }
    this.replaceChildren(drawing);
  }
}

customElements.define("task-scene", TaskScene);
