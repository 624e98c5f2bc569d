// The list of a document's phrases, and the controls around it.

import { button, fill, h, icon, key } from "./dom.js";
import { date, t } from "./words.js";

export class Panel {
  #count = h("span", { class: "count" });
  #bar = h("progress", { "aria-hidden": "true" });
  #finished = h("p", { class: "finished" });
  #list = h("ol", { class: "phrases" });
  #input = h("input", { maxlength: 1000, autocomplete: "off", dir: "auto" });
  #submit = h("button");
  #editing = null;
  #rows = [];
  #current = null;

  /** `act` has a function for each command; those about a phrase take its index. */
  constructor(review, act) {
    this.review = review;
    this.act = act;
    const onsubmit = (event) => {
      event.preventDefault();
      if (!this.#input.value.trim() && document.activeElement !== this.#input) return act.add();
      if (this.draft) act.write(this.draft, this.#editing);
      this.#stopWriting();
    };
    const onkeydown = (event) => event.key === "Escape" && this.#stopWriting();
    const command = (name, shortcut, more) => button([t(name), key(shortcut)], () => act[name](), more);
    this.element = h("section", { class: "panel", "aria-labelledby": "phrases" },
      h("header", {}, h("h2", { id: "phrases" }, t("keyphrases")), this.#count, this.#bar),
      this.#finished,
      h("div", { class: "scroller" }, this.#list, ["declared", "supplied", "imported"].map((origin) => this.#given(origin))),
      h("form", { class: "writing", onsubmit, onkeydown }, this.#input, this.#submit),
      h("div", { class: "commands" }, command("undo", "U"), command("skip", "S"), command("finish", "F", { class: "primary" })),
      h("p", { class: "hint" }, t("finishHint")));
    this.#label(null);
  }

  update(phrases, current) {
    const hadFocus = this.#list.contains(document.activeElement);
    const hasGrown = this.#current !== null && phrases.length > this.#rows.length;
    const decided = phrases.filter((item) => item.status !== "suggested").length;
    fill(this.#count, t("decided", { decided, total: phrases.length }));
    Object.assign(this.#bar, { max: phrases.length || 1, value: decided });
    this.#showFinished();
    this.#rows.splice(phrases.length).forEach((row) => row.element.remove());
    phrases.forEach((item, index) => {
      const [old, signature] = [this.#rows[index], `${item.status} ${item.phrase}`];
      if (old?.signature === signature) return; // A row that is replaced under the pointer would lose its click.
      this.#rows[index] = { signature, element: this.#row(item, index) };
      if (old) old.element.replaceWith(this.#rows[index].element);
      else this.#list.append(this.#rows[index].element);
    });
    this.#rows.forEach(({ element }, index) => {
      element.classList.toggle("current", index === current);
      for (const control of element.querySelectorAll("button")) control.tabIndex = index === current ? 0 : -1;
    });
    const hasMoved = current !== this.#current;
    this.#current = current;
    if (hadFocus && (hasMoved || !this.#list.contains(document.activeElement))) this.focus();
    if (hasMoved || hasGrown) this.#rows.at(hasMoved ? current : -1)?.element.scrollIntoView({ block: "nearest" });
  }

  focus() {
    this.#rows[this.#current]?.element.querySelector("button").focus({ preventScroll: true });
  }

  /** Type a new phrase, or one that replaces `editing`. */
  write(editing = null) {
    this.#label(editing);
    this.#input.focus();
    this.#input.select();
  }

  /** Words that were typed and not entered. Going on without them would lose them. */
  get draft() {
    const words = this.#input.value.trim();
    return words === this.#editing ? "" : words;
  }

  resumeDraft() {
    this.#input.focus();
  }

  #stopWriting() {
    this.#label(null);
    document.activeElement.blur();
    this.focus();
  }

  #label(editing) {
    const label = editing === null ? t("addPhrase") : t("replacePhrase", { phrase: editing });
    this.#editing = editing;
    Object.assign(this.#input, { value: editing ?? "", placeholder: label, ariaLabel: label });
    fill(this.#submit, editing === null ? [t("add"), key("N")] : [t("replace"), key("↵")]);
  }

  #row({ phrase, status, score, field }, index) {
    const control = (name, more) =>
      button(icon(name), () => this.act[name](index), { class: name, title: t(name), "aria-label": `${t(name)}: ${phrase}`, ...more });
    const isChosen = status === "accepted" || status === "added";
    const tag = ["added", "blocked"].includes(status) ? t(`is.${status}`) : !field && status === "suggested" && t("notInText");
    return h("li", { class: status },
      button([
        h("span", { class: "words", lang: this.review.language, dir: "auto" }, phrase),
        tag ? h("small", {}, tag) : h("span", { class: "unseen" }, `, ${t(`is.${status}`)}`),
      ], () => this.act.pick(index), { class: "phrase" }),
      h("span", { class: "more" }, status !== "blocked" && [
        status !== "suggested" && control("takeBack"), control("edit"), control("block"),
      ]),
      score !== null && h("meter", { value: score, title: t("confidence", { score: Math.round(100 * score) }) }),
      status !== "blocked" && [
        control("accept", { "aria-pressed": String(isChosen) }), control("reject", { "aria-pressed": String(status === "rejected") }),
      ]);
  }

  #showFinished() {
    const finish = this.review.decisions.find((decision) => decision.action === "finish");
    const who = finish && t("finishedBy", { name: finish.curator ?? t("someone"), date: date(finish.at) });
    fill(this.#finished, finish && [who, button(t("reopen"), () => this.act.undo(finish.number), { class: "quiet" })]);
  }

  #given(origin) {
    const chip = (phrase) => button(phrase, () => this.act.write(phrase, null), { title: t("addThis", { phrase }), lang: this.review.language });
    return this.review[origin].length > 0 && h("div", { class: "given" }, h("h3", {}, t(origin)), this.review[origin].map(chip));
  }
}
