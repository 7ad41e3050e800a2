// One job at a time in a worker, with its progress, a way to cancel, and its error.

import wasm from "built/engine.wasm";
import script from "built/worker.txt";
import { box, element } from "./dom.js";

// A worker that is made from a Blob is bound by the page's Content Security Policy. One that is
// loaded from an address would have only the policy that its server sends.
const address = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
const compiled = (async () => WebAssembly.compile(wasm))();

export class Task {
  /** @type {Worker | undefined} */
  #worker;
  /** @type {object | undefined} Stands for the job under way. */
  #current;

  /** @param {string} id Of the element that shows the task. */
  constructor(id) {
    this.view = box(id);
  }

  /** Ends the job, if there is one. The C++ never yields, so its worker goes with it. */
  stop() {
    if (this.#current) this.#dropWorker();
    this.#end();
  }

  /**
   * @template {keyof Jobs} Job
   * @param {string} doing What to show meanwhile.
   * @param {Chosen} chosen
   * @param {Job} job
   * @param {Jobs[Job]["request"]} request
   * @param {(answer: Jobs[Job]["answer"], output: Blob) => void} show
   */
  async run(doing, chosen, job, request, show) {
    this.stop();
    const current = (this.#current = {});
    const progress = this.#showProgress(doing, () => this.run(doing, chosen, job, request, show));
    const code = await compiled.catch((error) => this.#fail(`WebAssembly is needed: ${error}`));
    if (!code || this.#current !== current) return;
    this.#worker ??= new Worker(address);
    this.#worker.onerror = ({ message }) => {
      this.#dropWorker();
      this.#fail(`the page's worker failed: ${message}`);
    };
    this.#worker.onmessage = (/** @type {MessageEvent<Reply>} */ { data }) => {
      if (this.#current !== current) return;
      if ("progress" in data) {
        progress(data.progress);
      } else if ("error" in data) {
        this.#fail(data.error);
      } else {
        this.#end();
        show(/** @type {Jobs[Job]["answer"]} */ (data.answer), data.output);
      }
    };
    this.#worker.postMessage({ code, job, request, ...chosen });
  }

  /** @param {string} doing @param {() => void} again @returns {(share: number) => void} */
  #showProgress(doing, again) {
    const meter = element("progress", { ariaLabel: doing });
    const percent = element("span", { className: "percent" });
    const cancel = () => {
      this.stop();
      const retry = element("button", { onclick: again }, "Start again");
      this.view.append(element("span", { role: "status" }, "Cancelled."), retry);
      retry.focus();
    };
    const button = element("button", { onclick: cancel }, "Cancel");
    this.view.ariaBusy = "true";
    this.view.append(element("span", {}, doing), meter, percent, button);
    return (share) => {
      meter.value = share;
      percent.textContent = `${Math.floor(100 * share)}%`;
    };
  }

  /** @param {string} message */
  #fail(message) {
    this.#end(element("p", { className: "error", role: "alert" }, message));
  }

  /** @param {Node[]} shown */
  #end(...shown) {
    this.#current = undefined;
    this.view.ariaBusy = "false";
    this.view.replaceChildren(...shown);
  }

  #dropWorker() {
    this.#worker?.terminate();
    this.#worker = undefined;
  }
}
