// This tab's copy of the lesson, its edits, and its own history of them.
import { ask } from "/shared/server.js";

const COLOURS = ["#00e676", "#ff4081", "#40c4ff", "#ffd740", "#e040fb", "#ff6e40", "#18ffff", "#c6ff00",
                 "#8c9eff", "#bcaaa4", "#f8bbd0", "#26a69a"];
const reversed = (changes) => changes.map((each) => ({ ...each, before: each.after, after: each.before })).reverse();

export class Lesson {
  state = { revision: -1 };
  past = [];
  future = [];
  unused = []; // labels that have no box yet, which only this tab knows
  #queue = Promise.resolve();

  constructor(onChange) {
    this.onChange = onChange;
  }

  get marks() {
    return Object.entries(this.state.marks).map(([key, mark]) => ({ key: Number(key), mark }));
  }

  get labels() {
    const used = new Set([...Object.values(this.state.marks).map(({ label }) => label), ...this.unused]);
    return this.#everyLabel().filter((label) => used.has(label));
  }

  colour(label) {
    return COLOURS[Math.max(0, this.labels.indexOf(label)) % COLOURS.length];
  }

  // The threshold that the user set, or null. Labels are any text, so they are never read as plain properties.
  threshold(label, method = this.state.settings.method) {
    return new Map(Object.entries(this.state.thresholds[method] ?? {})).get(label) ?? null;
  }

  async refresh() {
    this.#take(await ask("/lesson"));
  }

  // `makeChanges` is called when earlier edits are done, so that it sees what they left.
  edit(makeChanges) {
    return this.#inTurn(async () => {
      const changes = makeChanges();
      if (!changes.length) return;
      this.future = [];
      await this.#send(changes, this.past);
    });
  }

  undo() {
    return this.#inTurn(() => this.#revert(this.past, this.future));
  }

  redo() {
    return this.#inTurn(() => this.#revert(this.future, this.past));
  }

  settled() {
    return this.#queue;
  }

  #everyLabel() {
    return [...new Set([...this.state.labels, ...this.unused])];
  }

  #inTurn(task) {
    const done = this.#queue.then(task);
    this.#queue = done.catch(() => {});
    return done;
  }

  async #revert(from, to) {
    const changes = from.pop();
    try {
      if (changes) await this.#send(reversed(changes), to);
    } catch (error) {
      if (error.status !== 409) from.push(changes); // a step that another tab overtook is dropped
      throw error;
    }
  }

  async #send(changes, history) {
    const options = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(changes) };
    const answer = await ask("/edit", options);
    history.push(answer.changes);
    this.#take(answer.lesson, true);
  }

  #take(state, always = false) {
    const isNewer = state.revision > this.state.revision;
    if (isNewer) this.state = state;
    if (isNewer || always) this.onChange();
  }
}
