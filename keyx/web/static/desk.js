// One curator's work: the open document, and the requests that change it, in the order they were made.

import { get, post, remove, reviewLink } from "./api.js";
import { curator, preferences, sitting } from "./memory.js";
import { calm, tell, warn } from "./messages.js";
import { t } from "./words.js";

const REMEMBERED = 500;
const SHOWN_AS = { accept: "accepted", reject: "rejected", edit: "rejected" };

const append = (name, item) => sitting.set(name, [...sitting.get(name, []), item].slice(-REMEMBERED));
const drop = (name, isGone) => sitting.set(name, sitting.get(name, []).filter((item) => !isGone(item)));

export class Desk {
  review = null; // As the server last gave it
  isLeaving = false; // For another document or phrase. A key pressed now could land on the wrong one.
  #name = sitting.get("desk") ?? crypto.getRandomValues(new Uint32Array(3)).join("-");
  #waiting = [];
  #onChange;

  constructor(onChange) {
    this.#onChange = onChange;
    sitting.set("desk", this.#name);
    addEventListener("beforeunload", (event) => this.#waiting.some((step) => step.saves) && event.preventDefault());
    addEventListener("pagehide", () => remove("v1/review/hold", { desk: this.#name }).catch(() => {}));
  }

  /** With the decisions that are still on their way, so that the page never waits for the server. */
  get phrases() {
    const hopes = new Map(this.#waiting.filter((step) => step.status).map((step) => [step.phrase, step.status]));
    return this.review.phrases.map((item) => ({ ...item, status: hopes.get(item.phrase) ?? item.status }));
  }

  open(id) {
    this.#leave(() => (id === null ? this.#next() : this.#load(id)));
  }

  decide(action, phrase, replacement) {
    this.#queue(() => this.#record({ action, phrase, replacement }), { saves: true, phrase, status: SHOWN_AS[action] });
  }

  finish() {
    this.#leave(async () => {
      if (!this.review.decisions.length) return warn(t("decideFirst"));
      if (await this.#record({ action: "finish" })) sitting.set("finished", sitting.get("finished", 0) + 1);
      await this.#next();
    }, { saves: true });
  }

  skip() {
    this.#leave(async () => {
      append("skipped", this.review.id);
      append("done", { action: "skip", id: this.review.id });
      tell(t("did.skip"));
      await this.#next();
    });
  }

  block(phrase) {
    this.#queue(async () => {
      const { added } = await post("v1/blocks", { phrases: [phrase], curator: curator() });
      if (added.length) append("done", { action: "block", id: this.review.id, phrase: added[0] });
      tell(t("did.block", { phrase }));
      await this.#load(this.review.id);
    }, { saves: true, phrase, status: "blocked" });
  }

  /** Take back one of this document's decisions, or else the last thing done in this tab. */
  undo(number = null) {
    const find = () => {
      const decisions = (this.review?.decisions ?? []).map((decision) => ({ ...decision, id: this.review.id }));
      if (number !== null) return decisions.find((decision) => decision.number === number);
      return sitting.get("done", []).at(-1) ?? decisions.findLast((decision) => curator() && decision.curator === curator());
    };
    this.#leave(async () => {
      const last = find();
      if (!last) return tell(t("nothingToUndo"));
      await this.#takeBack(last);
      tell(t("undone", { what: t(`did.${last.action}`, last) }));
      this.#onChange(last.phrase);
    }, { saves: true });
  }

  async #takeBack({ action, id, number, phrase }) {
    let standing = null;
    if (action === "skip") drop("skipped", (skipped) => skipped === id);
    else if (action === "block") await remove("v1/blocks", { phrase });
    else {
      // A 404 means that it is gone already, and it must not stand in the way of earlier ones.
      const passOver = (error) => (error.status === 404 ? null : Promise.reject(error));
      standing = await post("v1/labels/undo", { id, number }).catch(passOver);
    }
    const isThis = (step) => step.action === action && step.id === id && (number ? step.number === number : step.phrase === phrase);
    if (action === "finish" && sitting.get("done", []).some(isThis)) sitting.set("finished", sitting.get("finished", 1) - 1);
    drop("done", isThis);
    if (standing && id === this.review?.id) Object.assign(this.review, standing);
    else await this.#load(id);
  }

  async #record(decision) {
    const { id, decisions: earlier } = this.review;
    Object.assign(this.review, await post("v1/labels", { id, decisions: [decision], curator: curator() }));
    const last = this.review.decisions.at(-1);
    const isNew = last?.action === decision.action && last.curator === curator() && !earlier.some((d) => d.number === last.number);
    if (isNew) append("done", { ...last, id });
    tell(t(`did.${decision.action}`, decision));
    return isNew;
  }

  async #next() {
    const wish = { desk: this.#name, skip: sitting.get("skipped", []), language: preferences.get("only") };
    const { id } = await post("v1/review/next", wish);
    if (id !== null) return this.#load(id);
    this.review = null;
    history.replaceState(null, "", "./");
  }

  async #load(id) {
    const review = await get("v1/review", { id, desk: this.#name });
    const isSame = ["id", "title", "text"].every((name) => review[name] === this.review?.[name]);
    this.review = isSame ? Object.assign(this.review, review) : review;
    const shown = new URLSearchParams(location.search).get("id");
    if (shown !== id) history[shown === null ? "replaceState" : "pushState"](null, "", reviewLink(id));
  }

  #leave(work, about) {
    this.isLeaving = true;
    this.#queue(work, about);
  }

  #queue(work, about = {}) {
    calm();
    if (this.#waiting.push({ work, ...about }) === 1) this.#drain();
    if (this.review) this.#onChange();
  }

  async #drain() {
    while (this.#waiting.length) {
      try {
        await this.#waiting[0].work();
        this.#waiting.shift();
      } catch (error) {
        // What follows is dropped too, or a document could be finished without a decision that its curator made.
        const lost = this.#waiting.splice(0).some((step) => step.saves);
        warn(lost ? `${t("notSaved")} ${error.message}` : error.message);
      }
      if (!this.#waiting.length) this.isLeaving = false;
      this.#onChange();
    }
  }
}
