// The review page: a document beside its phrases.

import { get } from "./api.js";
import { Desk } from "./desk.js";
import { ask, button, dismiss, fill, h } from "./dom.js";
import { preferences, sitting } from "./memory.js";
import { news, tell, warn } from "./messages.js";
import { Panel } from "./panel.js";
import { Reader } from "./reader.js";
import { help, legend, listen } from "./shortcuts.js";
import { languageName, t } from "./words.js";

const stage = h("div", { class: "stage" });
const progress = h("span", { class: "progress" });
const desk = new Desk(draw);
let [shown, reader, panel, current] = [undefined, null, null, 0];

function pick(index) {
  current = index;
  draw();
  panel.focus();
  reader.reveal();
}

/** The next phrase that is still open, or this one where there is none. */
function nextOpen(from) {
  const open = desk.phrases.flatMap((item, index) => (item.status === "suggested" ? [index] : []));
  return open.find((index) => index > from) ?? open[0] ?? Math.max(from, 0);
}

const onDocument = (action) => (...given) => desk.review && !desk.isLeaving && action(...given);
const onPhrase = (action) => onDocument((index = current) => {
  const item = desk.phrases[index];
  if (item && item.status !== "blocked") action(item, index);
});
const judging = (action) => onPhrase((item, index) => {
  if (action !== "accept" || item.status !== "added") desk.decide(action, item.phrase);
  pick(nextOpen(index));
});

const act = {
  pick: onDocument(pick),
  up: onDocument(() => pick(Math.max(current - 1, 0))),
  down: onDocument(() => pick(Math.max(Math.min(current + 1, desk.phrases.length - 1), 0))),
  accept: judging("accept"),
  reject: judging("reject"),
  edit: onPhrase((item, index) => (pick(index), panel.write(item.phrase))),
  add: onDocument(() => {
    if (!reader.selected) return panel.write();
    desk.decide("add", reader.selected);
    getSelection().removeAllRanges();
    panel.focus();
  }),
  write: onDocument((words, replaced) => {
    if (replaced === null) return desk.decide("add", words);
    desk.decide("edit", replaced, words);
    pick(nextOpen(current));
  }),
  block: onPhrase(async ({ phrase }, index) => {
    const choices = h("div", { class: "choices" },
      button(t("cancel"), dismiss), h("button", { class: "primary", autofocus: true }, t("block")));
    if (!(await ask(t("blockThis", { phrase }), [h("p", {}, t("blockHelp")), choices]))) return;
    desk.block(phrase);
    pick(nextOpen(index));
  }),
  takeBack: onPhrase((item) => item.decision !== null && desk.undo(item.decision)),
  occurrence: onDocument(() => tell(reader.nextOccurrence() ?? t("notInText"))),
  undo: (number) => desk.undo(number),
  skip: onDocument(() => desk.skip()),
  finish: onDocument(() => {
    if (!panel.draft) return desk.finish();
    warn(t("enterFirst", { phrase: panel.draft }));
    panel.resumeDraft();
  }),
  search: () => document.querySelector(".search input").focus(),
  help,
};

/** `phrase`: one whose decision has just been undone, to go back to. */
function draw(phrase) {
  const isNew = desk.review !== shown;
  if (isNew) setStage(desk.review);
  stage.ariaBusy = desk.isLeaving;
  if (!desk.review) return;
  const phrases = desk.phrases;
  const index = phrases.findIndex((item) => item.phrase === phrase);
  current = index >= 0 ? index : Math.max(Math.min(current, phrases.length - 1), 0);
  reader.update(phrases, current);
  panel.update(phrases, current);
  if (isNew && !document.activeElement.closest("input, select")) panel.focus();
}

function setStage(review) {
  shown = review;
  showProgress();
  document.title = `${review?.title || t("review")} · keyx`;
  if (!review) return fill(stage, nothingLeft());
  current = nextOpen(-1);
  reader = new Reader(review, { onPick: act.pick, onAdd: act.add });
  panel = new Panel(review, act);
  fill(stage, reader.element, panel.element);
  news.append(h("span", { class: "unseen" }, ` ${t("document")}: ${review.title || review.id}`));
}

function nothingLeft() {
  const n = sitting.get("skipped", []).length;
  return h("div", { class: "empty" },
    h("h1", {}, t("nothingOpen")),
    h("p", {}, t("nothingOpenHelp")),
    h("p", { class: "choices" },
      button(t("lookAgain"), () => desk.open(null), { class: "primary" }),
      n > 0 && button(t("bringBack", { n }), () => (sitting.set("skipped", []), desk.open(null)))));
}

async function showProgress() {
  const counts = await get("v1/review/progress").catch(() => null); // The document's own request reports an outage.
  if (counts) fill(progress, t("progress", { ...counts, mine: sitting.get("finished", 0) }));
}

function languageChoice() {
  const option = (value, name) => h("option", { value, selected: value === preferences.get("only", "") }, name);
  const onchange = ({ target }) => {
    preferences.set("only", target.value);
    if (!desk.review || (target.value && target.value !== desk.review.language)) desk.open(null);
  };
  return h("select", { "aria-label": t("documentsLanguage"), onchange },
    option("", t("anyLanguage")), ["en", "es"].map((code) => option(code, languageName(code))));
}

export function show(main) {
  const openWanted = () => desk.open(new URLSearchParams(location.search).get("id"));
  fill(main, h("div", { class: "strip" }, languageChoice(), progress, news), stage, h("footer", {}, legend()));
  listen(act);
  document.addEventListener("selectionchange", () => reader?.offerSelection());
  addEventListener("popstate", openWanted);
  openWanted();
}
