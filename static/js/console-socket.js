// The console's line to its cell. Each state is acknowledged once it has been drawn, which asks for the next one and
// renews the lease. A page that has stopped drawing therefore loses the lease, and the robot stops.

const RECONNECT_MS = 1000;

export class CellSocket {
  state = null;
  receivedMs = -Infinity;
  #page = null;

  /** `show` draws a state, and may take its time. */
  constructor(facts, show) {
    this.facts = facts;
    this.show = show;
    this.#connect();
    document.addEventListener("visibilitychange", () => document.hidden && this.send("release"));
  }

  get holdsLease() {
    return this.state !== null && this.state.holder === this.#page;
  }

  /** An order names the state that its sender saw, so that the cell can tell how old it is. */
  send(action, details = {}) {
    if (this.socket.readyState !== WebSocket.OPEN) return;
    this.socket.send(JSON.stringify({ action, seen_s: this.state?.time_s ?? 0, ...details }));
  }

  #connect() {
    this.socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/cells/${this.facts.cell}`);
    this.socket.onmessage = (message) => this.#take(JSON.parse(message.data));
    this.socket.onclose = () => setTimeout(() => this.#connect(), RECONNECT_MS);
  }

  async #take(message) {
    if (message.refused) return console.error(message.refused); // only a fault of this page's sends such an order
    if (message.page) {
      this.#page = message.page;
      return;
    }
    if (message.session !== this.facts.session) return location.reload();
    [this.state, this.receivedMs] = [message, performance.now()];
    if (!document.hidden) {
      if (this.facts.is_mine && !message.holder) this.send("hold");
      await this.show(message);
    }
    this.send("seen");
  }
}
