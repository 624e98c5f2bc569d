// The interface's language.

import { preferences } from "./memory.js";
import { STRINGS } from "./strings.js";

const LANGUAGES = ["en", "es"];
const spoken = navigator.languages.map((tag) => tag.split("-")[0]).find((code) => LANGUAGES.includes(code));
export const language = preferences.get("language", spoken ?? "en");
const locale = navigator.languages.find((tag) => tag.split("-")[0] === language) ?? language;

export const number = (value, digits = 0) =>
  value.toLocaleString(locale, { minimumFractionDigits: digits, maximumFractionDigits: digits });
export const date = (time) => new Date(time).toLocaleString(locale, { dateStyle: "medium", timeStyle: "short" });
export const day = (time) => new Date(time).toLocaleDateString(locale, { day: "numeric", month: "short" });

export function duration(seconds) {
  const [unit, size] = seconds >= 7_200 ? ["hour", 3_600] : seconds >= 120 ? ["minute", 60] : ["second", 1];
  return Math.round(seconds / size).toLocaleString(locale, { style: "unit", unit });
}

export function languageName(code) {
  const name = code === "xx" ? t("otherLanguages") : new Intl.DisplayNames(locale, { type: "language" }).of(code);
  return name[0].toUpperCase() + name.slice(1);
}

export const t = (name, values = {}) =>
  (STRINGS[name]?.[LANGUAGES.indexOf(language)] ?? name).replace(/\{(\w+)\}/g, (_, slot) =>
    typeof values[slot] === "number" ? number(values[slot]) : values[slot]);
