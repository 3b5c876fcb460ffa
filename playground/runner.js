// Runs tasks that call slpc, in a worker that can be stopped at any moment.

/** @typedef {(words: string[], files?: Record<string, string>) => Promise<Outcome>} Slpc */

export class Runner {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {object | null} Stands for the task that is running. */
  #task = null;

  /** @param {WebAssembly.Module} program @param {string} script The URL of the worker's script. */
  constructor(program, script) {
    this.program = program;
    this.script = script;
  }

  /** Ends the running task, if any: the call that it waits for never returns. */
  cancel() {
    if (!this.#task) return;
    this.#worker?.terminate();
    this.#worker = this.#task = null;
  }

  /** Runs a task in place of the one before. @param {(slpc: Slpc) => Promise<unknown>} task */
  async start(task) {
    this.cancel();
    const worker = (this.#worker ??= new Worker(this.script));
    const token = (this.#task = {});

    /** @type {Slpc} */
    const slpc = (words, files = {}) =>
      new Promise((resolve) => {
        worker.onmessage = ({ data }) => this.#task === token && resolve(data);
        worker.postMessage({ program: this.program, words, files });
      });
    await task(slpc);
    if (this.#task === token) this.#task = null;
  }
}
