// <episode-viewer>: replays a run's plans or episodes. The address keeps which one, and the step.
import { colourScheme } from "./charts.js";
import { contactModes } from "./contact-modes.js";
import { address, fetchJson, html, remember } from "./dom.js";
import { episodeScene } from "./episode-scene.js";
import { spatialScene } from "./episode-spatial.js";
import { caption, episodeOptions, worldFacts } from "./episode-text.js";
import { episodeTimeline } from "./episode-timeline.js";

const ADDRESS_DELAY_MS = 300; // browsers limit how often the address may change

class EpisodeViewer extends HTMLElement {
  #listeners = new AbortController();
  #episode = null;
  #step = 0;
  #drawScene;
  #movePlayhead;
  #animation = null;
  #addressTimer;

  #part(className) {
    return this.querySelector(`.${className}`);
  }

  async connectedCallback() {
    const [list, scrubber] = [this.#part("episodes"), this.#part("scrubber")];
    list.onchange = () => this.#open(0).then(() => this.#rememberPlace());
    scrubber.oninput = () => this.#goTo(scrubber.valueAsNumber);
    this.#part("play").onclick = () => this.#togglePlay();
    this.onkeydown = (event) => this.#onKey(event);
    this.tabIndex = -1; // a click on the scene is enough for the keys to work
    colourScheme.addEventListener("change", () => this.#open(this.#step), { signal: this.#listeners.signal });

    const place = address();
    const only = place.get("only")?.split("-").map(Number) ?? [];
    list.replaceChildren(...episodeOptions(await fetchJson(this.dataset.url), ...only));
    this.hidden = list.length === 0;
    list.value = place.get("episode");
    list.selectedIndex = Math.max(list.selectedIndex, 0);
    if (!this.hidden) await this.#open(Number.parseInt(place.get("step")) || 0);
  }

  disconnectedCallback() {
    this.#listeners.abort();
    this.#pause();
    Plotly.purge(this.#part("plot"));
    remember({ episode: "", step: "" }); // the place was in this run's episodes, not the next one's
  }

  async #open(step) {
    const list = this.#part("episodes");
    const number = list.value;
    const episode = await fetchJson(`${this.dataset.url}/${number}`).catch(() => null);
    if (number !== list.value) return; // another was chosen meanwhile
    this.#pause();
    if (!episode) return this.#part("caption").replaceChildren(`Episode ${number} could not be read.`);
    this.#episode = episode;
    const isSpatial = episode.space === "3d";
    this.#part("scene").toggleAttribute("hidden", isSpatial);
    this.#part("spatial").hidden = !isSpatial;
    this.#part("key .cloud").hidden = !episode.clouds_m;
    this.#part("key .estimate").hidden = !episode.estimated_pose;
    this.#drawScene = isSpatial
      ? spatialScene(this.#part("spatial solid-view"), episode)
      : episodeScene(this.#part("scene"), episode, Number(this.dataset.tipRadiusM));
    this.#movePlayhead = episodeTimeline(this.#part("timeline"), episode, (timeS) => this.#goTo(this.#stepAt(timeS)));
    this.#part("caption").replaceChildren(...caption(number, episode.header));
    this.#part("scrubber").max = this.#lastStep;
    this.#part("mask").hidden = !episode.masks_png;
    this.#show(step);
  }

  get #lastStep() {
    return this.#episode.time_s.length - 1;
  }

  #stepAt(timeS) {
    return this.#episode.time_s.findLastIndex((stepTimeS) => stepTimeS <= timeS);
  }

  #show(wantedStep) {
    const episode = this.#episode;
    const step = (this.#step = Math.min(Math.max(wantedStep, 0), this.#lastStep));
    this.#drawScene(step);
    this.#movePlayhead(step);
    this.#part("scrubber").value = step;
    this.#part("clock").value = `${episode.time_s[step].toFixed(1)} / ${episode.time_s.at(-1).toFixed(1)} s`;
    this.#part("world").replaceChildren(...worldFacts(episode, step));
    const modes = episode.surface_forces ? contactModes(episode, step, Number(this.dataset.tipRadiusM)) : [];
    this.#part("modes").replaceChildren(...modes.map(([contact, mode]) => html("span", { class: `tag ${mode}` }, `${contact}: ${mode}`)));
    if (episode.masks_png) this.#part("mask img").src = `data:image/png;base64,${episode.masks_png[step]}`;
  }

  #goTo(step) {
    this.#pause();
    this.#show(step);
    this.#rememberPlace();
  }

  #rememberPlace() {
    clearTimeout(this.#addressTimer);
    const place = { episode: this.#part("episodes").value, step: String(this.#step) };
    this.#addressTimer = setTimeout(() => remember(place), ADDRESS_DELAY_MS);
  }

  #togglePlay() {
    if (this.#animation !== null) return this.#goTo(this.#step);
    const fromS = this.#episode.time_s[this.#step === this.#lastStep ? 0 : this.#step];
    const startedMs = performance.now();
    const advance = () => {
      const step = this.#stepAt(fromS + (performance.now() - startedMs) / 1000);
      if (step === this.#lastStep) return this.#goTo(step);
      if (step !== this.#step) this.#show(step);
      this.#animation = requestAnimationFrame(advance);
    };
    this.#part("play").textContent = "Pause";
    advance();
  }

  #pause() {
    cancelAnimationFrame(this.#animation);
    this.#animation = null;
    this.#part("play").textContent = "Play";
  }

  #onKey(event) {
    const list = this.#part("episodes");
    const choose = (offset) => {
      list.selectedIndex = (list.selectedIndex + offset + list.length) % list.length;
      list.onchange();
    };
    const action = {
      " ": () => this.#togglePlay(),
      ArrowLeft: () => this.#goTo(this.#step - 1),
      ArrowRight: () => this.#goTo(this.#step + 1),
      n: () => choose(1),
      p: () => choose(-1),
    }[event.key];
    if (!action || !this.#episode || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}

customElements.define("episode-viewer", EpisodeViewer);
