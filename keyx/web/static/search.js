// Finding a document by id, title or phrase.

import { get, reviewLink } from "./api.js";
import { fill, h } from "./dom.js";
import { guarded } from "./messages.js";
import { t } from "./words.js";

const PAUSE_MS = 200;

export function searchBox() {
  const results = h("div", { class: "found", "aria-live": "polite" });
  const input = h("input", { type: "search", maxlength: 2000, placeholder: t("find"), "aria-label": t("find") });
  const links = () => [...results.querySelectorAll("a")];
  let timer;

  const search = guarded(async () => {
    clearTimeout(timer);
    const q = input.value.trim();
    const found = q ? await get("v1/search", { q }) : [];
    if (q !== input.value.trim()) return; // A later search is on its way.
    const entry = ({ id, title }) => h("li", {}, h("a", { href: reviewLink(id) }, title || t("untitled"), h("small", {}, id)));
    fill(results, found.length ? h("ul", {}, found.map(entry)) : Boolean(q) && h("p", {}, t("nothingFound")));
  });

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      const stops = [input, ...links()];
      stops[stops.indexOf(document.activeElement) + step]?.focus();
    } else if (event.key === "Escape") document.activeElement.blur();
  }

  async function onsubmit(event) {
    event.preventDefault();
    await search();
    if (links().length === 1) links()[0].click();
    else links()[0]?.focus();
  }

  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(search, PAUSE_MS);
  });
  // Safari gives a clicked link no focus, and the list would close under the pointer.
  results.addEventListener("mousedown", (event) => event.preventDefault());
  return h("form", { class: "search", role: "search", onkeydown, onsubmit }, input, results);
}
