// A document's text with its phrases highlighted. A long one is shown a part at a time.

import { button, fill, h, key } from "./dom.js";
import { partStarts, patternOf, pieces, reflowed, unitsBefore } from "./spans.js";
import { languageName, t } from "./words.js";

const MAX_SELECTED_CHARS = 200;
const SHADES = { accepted: "chosen", added: "chosen", suggested: "open" };

export class Reader {
  #title = h("h1", { dir: "auto" });
  #text = h("div", { class: "text", dir: "auto" });
  #pager = h("p", { class: "pager" });
  #offer;
  #places = []; // For each phrase: its pattern, and where the server found it
  #phrases = [];
  #marks = [];
  #current = 0;
  #part = 0;
  #position = -1; // Of the occurrence last jumped to

  constructor(review, { onPick, onAdd }) {
    this.review = review;
    this.starts = partStarts(review.text);
    this.onPick = onPick;
    this.#offer = button([], onAdd, { class: "offer primary", hidden: true, onmousedown: (event) => event.preventDefault() });
    const about = h("p", { class: "about" },
      h("span", {}, review.id), review.language && h("span", {}, languageName(review.language)));
    const note = review.state === "queued" && !review.phrases.length ? t("notYetRead") : review.reason;
    this.#title.lang = this.#text.lang = review.language ?? "";
    this.element = h("article", { class: "document", tabindex: 0, "aria-label": t("document") },
      about, this.#title, note && h("p", { class: "note" }, note), this.#pager, this.#text, this.#offer);
    this.#draw();
  }

  update(phrases, current) {
    const signature = (items) => JSON.stringify(items.map((item) => [item.phrase, item.start]));
    const hasChanged = signature(phrases) !== signature(this.#phrases);
    [this.#phrases, this.#current] = [phrases, current];
    if (!hasChanged) return this.#shade(); // Drawing again would drop the user's selection.
    this.#places = phrases.map(({ phrase, field, start, end }) => {
      const [from, to] = field ? [start, end].map((offset) => unitsBefore(this.review[field], offset)) : [];
      return { pattern: patternOf(phrase), field, start: from, end: to };
    });
    this.#draw();
  }

  /** Bring the current phrase into view, unless it is there already. */
  reveal() {
    const place = this.#places[this.#current];
    const [frame, marks] = [this.element.getBoundingClientRect(), this.#currentMarks()];
    const isInView = ({ element }) => element.getBoundingClientRect().top > frame.top && element.getBoundingClientRect().bottom < frame.bottom;
    this.#position = -1;
    if (marks.some(isInView)) return;
    if (marks.length) marks[0].element.scrollIntoView({ block: "center" });
    else if (place?.field === "text") this.#jump(place.start);
  }

  /** Go to the current phrase's next occurrence, or back to its first. Returns the words around it. */
  nextOccurrence() {
    const { text } = this.review;
    const place = this.#places[this.#current];
    const after = (position) => ((place.pattern.lastIndex = position), place.pattern.exec(text)?.index);
    const position = place && (after(this.#position + 1) ?? after(0) ?? (place.field === "text" ? place.start : null));
    if (position == null) return null;
    this.#jump(position);
    return `…${text.slice(Math.max(0, position - 40), position + 80).replace(/^\S*\s|\s\S*$/g, "")}…`;
  }

  /** The words that the user has selected in the title or the text. */
  get selected() {
    const selection = getSelection();
    const isInside = (part) => part.contains(selection.anchorNode) && part.contains(selection.focusNode);
    if (selection.isCollapsed || ![this.#title, this.#text].some(isInside)) return "";
    const words = selection.toString().replace(/\s+/g, " ").replace(/^[\s,;:¿¡“«"]+|[\s.,;:?!”»"]+$/g, "");
    return words.length <= MAX_SELECTED_CHARS && /[\p{L}\p{N}]/u.test(words) ? words : "";
  }

  offerSelection() {
    const words = this.selected;
    this.#offer.hidden = !words;
    if (!words) return;
    fill(this.#offer, h("span", {}, t("addThis", { phrase: words })), key("N"));
    const [box, frame] = [getSelection().getRangeAt(0).getBoundingClientRect(), this.element.getBoundingClientRect()];
    this.#offer.style.top = `${box.bottom - frame.top + this.element.scrollTop + 8}px`;
    this.#offer.style.left = `${Math.min(box.left - frame.left, frame.width - this.#offer.offsetWidth - 24)}px`;
  }

  #currentMarks() {
    return this.#marks.filter((mark) => mark.covers.includes(this.#current));
  }

  #jump(position) {
    const part = this.starts.findLastIndex((start) => start <= position);
    if (part !== this.#part) this.#turnTo(part);
    this.#position = position;
    const mark = this.#currentMarks().find(({ field, start }) => field === "text" && start >= position);
    mark?.element.scrollIntoView({ block: "center" });
    mark?.element.animate({ outlineColor: ["currentColor", "transparent"] }, 1200);
  }

  #turnTo(part) {
    this.#part = Math.min(Math.max(part, 0), this.starts.length - 1);
    this.#draw();
    this.element.scrollTop = 0;
  }

  #draw() {
    const { title, text } = this.review;
    const start = this.starts[this.#part];
    this.#marks = [];
    fill(this.#title, title ? this.#marked("title", title, 0) : t("untitled"));
    fill(this.#text, this.#marked("text", reflowed(text.slice(start, this.starts[this.#part + 1])), start));
    if (this.starts.length > 1) {
      if (!this.#pager.firstChild) {
        const turn = (step) => () => this.#turnTo(this.#part + step);
        fill(this.#pager, button(t("previousPart"), turn(-1)), h("span", { "aria-live": "polite" }), button(t("nextPart"), turn(1)));
      }
      fill(this.#pager.children[1], t("part", { number: this.#part + 1, total: this.starts.length }));
    }
    this.#shade();
  }

  #marked(field, text, offset) {
    const spans = this.#places.flatMap((place, index) => {
      place.pattern.lastIndex = 0;
      const found = [...text.matchAll(place.pattern)].map((match) => [match.index, match.index + match[0].length]);
      if (place.field === field) found.push([Math.max(place.start - offset, 0), Math.min(place.end - offset, text.length)]);
      return found.filter(([start, end]) => start < end).map(([start, end]) => ({ start, end, index }));
    });
    return pieces(text, spans).map(({ start, text, covers }) => {
      if (!covers.length) return text;
      const element = h("mark", { onclick: () => getSelection().isCollapsed && this.onPick(covers[0]) }, text);
      this.#marks.push({ element, covers, field, start: start + offset });
      return element;
    });
  }

  #shade() {
    for (const { element, covers } of this.#marks) {
      const shades = covers.map((index) => SHADES[this.#phrases[index].status]);
      element.className = covers.includes(this.#current) ? "current" : ["chosen", "open"].find((shade) => shades.includes(shade)) ?? "";
    }
  }
}
