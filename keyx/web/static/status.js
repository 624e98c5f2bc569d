// The status page: queues, failures, refits and the models' quality.

import { get, post, reviewLink } from "./api.js";
import { quality } from "./chart.js";
import { button, fill, h, table } from "./dom.js";
import { calm, guarded, news, tell, warn } from "./messages.js";
import { date, duration, languageName, number, t } from "./words.js";

const REFRESH_MS = 5_000;

const request = (path, body, message) => guarded(async () => {
  calm();
  tell(message(await post(path, body)));
  await refresh();
});
const retry = (label, body, more) => button(label, request("v1/reprocess", body, ({ queued }) => t("requeued", { n: queued })), more);

const totals = (states) =>
  h("dl", { class: "totals" }, Object.entries(states).map(([state, n]) =>
    h("div", { class: n > 0 && state }, h("dt", {}, t(`state.${state}`)), h("dd", {}, number(n)))));

function queues({ queues, unconsumed, workers }) {
  const rows = Object.entries(queues).map(([name, queue]) => [
    [t(name), " ", h("code", {}, name)], number(queue.live), number(queue.bulk), number(queue.running),
    queue.oldest_seconds === null ? "–" : duration(queue.oldest_seconds),
    number(workers.filter((worker) => worker.queues.includes(name)).length),
  ]);
  return [
    unconsumed.length > 0 && h("p", { class: "note" }, t("unconsumed", { name: unconsumed.join(", ") })),
    table(t("queues"), ["queue", "waitingLive", "waitingBulk", "running", "oldest", "workers"].map((name) => t(name)), rows),
  ];
}

function failures({ total, latest }) {
  if (!total) return h("p", {}, t("noFailures"));
  const rows = latest.map(({ subject: id, reason, at }) => [
    h("a", { href: reviewLink(id) }, id), reason, date(at), retry(t("retry"), { ids: [id] }, { "aria-label": `${t("retry")}: ${id}` }),
  ]);
  return [
    table(t("failures"), [t("document"), t("reason"), t("when"), t("action")], rows),
    h("p", { class: "row" }, retry(t("retryAll", { n: total }), { selection: "failed" }),
      total > latest.length && t("latestOf", { n: latest.length, total })),
  ];
}

const refusals = ({ total, latest }) => total > 0 && [
  table(t("refusals"), [t("source"), t("reason"), t("when")], latest.map(({ subject, reason, at }) => [subject, reason, date(at)])),
  total > latest.length && h("p", {}, t("latestOf", { n: latest.length, total })),
];

function refit({ run, active }) {
  const outcome = ({ language, verdict, reason }) =>
    h("li", {}, h("strong", {}, [language && languageName(language), t(`verdict.${verdict}`)].filter(Boolean).join(": ")), ". ", h("span", { lang: "en" }, reason[0].toUpperCase(), reason.slice(1)));
  const isOpen = Boolean(run) && !run.finished_at;
  return [
    h("p", {}, run ? t(`run.${run.state}`, { date: date(run.finished_at ?? run.queued_at) }) : t("neverRefitted")),
    run?.outcomes.length > 0 && h("ul", {}, run.outcomes.map(outcome)),
    run?.failure && h("p", { class: "note", lang: "en" }, run.failure),
    isOpen && h("p", { class: "lead", lang: "en" }, run.progress.at(-1)),
    h("p", { class: "row" },
      button(t("refitNow"), request("v1/retrain", {}, () => t("refitQueued")), { disabled: isOpen }),
      t("activeModels"), Object.values(active).map((name) => h("code", {}, name))),
  ];
}

/** A section that is drawn again only when its data changes, so that focus and a screen reader keep their place. */
function section(name, draw) {
  const element = h("section", { hidden: true, class: name });
  let drawn;
  const update = (data) => {
    if (drawn === (drawn = JSON.stringify(data))) return;
    const content = draw(data);
    element.hidden = !content;
    fill(element, h("h2", {}, t(name)), content);
  };
  return { element, update };
}

const sections = Object.fromEntries(
  Object.entries({ documents: totals, queues, failures, refusals, refit, quality }).map(([name, draw]) => [name, section(name, draw)]));

async function refresh() {
  const [status, models] = await Promise.all([get("v1/status"), get("v1/models")]);
  sections.documents.update(status.states);
  sections.queues.update({ queues: status.queues, unconsumed: status.unconsumed, workers: status.workers });
  sections.failures.update({ total: status.states.failed, latest: status.latest_failures });
  sections.refusals.update({ total: status.refused, latest: status.latest_refusals });
  sections.refit.update({ run: status.latest_runs.find((run) => run.kind === "train"), active: status.active_models });
  sections.quality.update(models);
}

async function keepRefreshing(hasFailed = false) {
  const error = document.hidden ? null : await refresh().catch((error) => error);
  if (error && !hasFailed) warn(error.message);
  if (!error && hasFailed) calm();
  setTimeout(keepRefreshing, REFRESH_MS, Boolean(error));
}

export function show(main) {
  fill(main, h("div", { class: "sheet" },
    h("div", { class: "row" }, h("h1", {}, t("status")), news), Object.values(sections).map(({ element }) => element)));
  return keepRefreshing();
}
