// Telling the user what happened. Screen readers announce both regions.

import { button, fill, h } from "./dom.js";
import { t } from "./words.js";

export const news = h("p", { class: "news", role: "status" });
export const alarm = h("div", { class: "alarm", role: "alert" });

export const tell = (text) => fill(news, text);
export const calm = () => fill(alarm);
export const warn = (text) => fill(alarm, h("p", {}, text), button(t("close"), calm));

/** An event handler that shows its own failure. */
export const guarded = (action) => async (...given) => {
  try {
    await action(...given);
  } catch (error) {
    warn(error.message);
  }
};
