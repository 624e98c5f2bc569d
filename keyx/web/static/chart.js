// Held-out quality by model version, as a chart for each language and as a table.

import { h, svg, table } from "./dom.js";
import { date, day, languageName, number, t } from "./words.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [500, 210, 36, 20, 42];
const CHARTED = 10;

function chart(language, all) {
  const versions = all.slice(-CHARTED);
  const scores = versions.flatMap(({ figures }) => [figures.candidate, figures.active]);
  const step = Math.max(...scores) - Math.min(...scores) > 20 ? 10 : 5;
  const [low, high] = [Math.floor(Math.min(...scores) / step) * step, (Math.floor(Math.max(...scores) / step) + 1) * step];
  const y = (score) => TOP + ((high - score) / (high - low)) * (HEIGHT - TOP - BOTTOM);
  const x = (index) => LEFT + ((index + 0.5) / versions.length) * (WIDTH - LEFT);
  const ticks = Array.from({ length: (high - low) / step + 1 }, (_, index) => low + index * step);
  const title = `${languageName(language)} · ${versions.at(-1).figures.metric}`;
  return h("figure", {}, h("figcaption", {}, title),
    svg("svg", { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": `${title}. ${t("seeTable")}` },
      ticks.map((tick) => [
        svg("line", { class: "grid", x1: LEFT, x2: WIDTH, y1: y(tick), y2: y(tick) }),
        svg("text", { class: "tick", x: LEFT - 8, y: y(tick) + 4 }, String(tick)),
      ]),
      versions.map(({ name, fate, created_at, figures: { candidate, active } }, index) =>
        svg("g", { class: fate === "rejected" ? "unused" : "used", transform: `translate(${x(index)} 0)` },
          svg("title", {}, name),
          svg("path", { class: "parent", d: `M-8 ${y(active)}h16M0 ${y(active)}V${y(candidate)}` }),
          svg("circle", { cy: y(candidate), r: 5.5 }),
          svg("text", { class: "score", y: y(candidate) + (candidate < active ? 19 : -10) }, number(candidate, 1)),
          svg("text", { y: HEIGHT - 18 }, String(all.length - versions.length + index + 1)),
          svg("text", { y: HEIGHT - 4 }, day(created_at))))));
}

export function quality(models) {
  const refits = models.filter((model) => model.figures.candidate !== undefined);
  if (!refits.length) return h("p", {}, t("noRefits"));
  const byLanguage = [...new Set(refits.map((model) => model.language))]
    .map((language) => [language, refits.filter((model) => model.language === language)]);
  const rows = byLanguage.flatMap(([language, versions]) =>
    versions.map(({ name, fate, created_at, figures }, index) => [
      `${languageName(language)} ${index + 1}`, h("code", {}, name), date(created_at), t(`fate.${fate}`),
      number(figures.candidate, 1), number(figures.active, 1), number(figures.held_out), number(figures.p, 4),
    ]).reverse());
  const headings = [t("version"), t("model"), t("when"), t("outcome"), refits[0].figures.metric, t("parentScore"), t("heldOut"), "p"];
  return [
    h("p", { class: "lead" }, t("chartHelp")),
    h("div", { class: "charts" }, byLanguage.map((entry) => chart(...entry))),
    table(t("quality"), headings, rows),
  ];
}
