// Where phrases stand in a text. All positions here are in UTF-16 units, as JavaScript counts them.

const PART_UNITS = 20_000;
const BREAK = /[.\n]\s|$/;
// After a long line that ends no sentence, or before a small letter
const MARGIN_BREAK = /\n(?<=[^\n]{50}\n)(?<![.:?!] ?\r?\n)(?!\r?\n)|\n(?<!\n\r?\n)(?=\p{Ll})/gu;

/** The server counts code points, and an emoji or a mathematical letter is two units. */
export function unitsBefore(text, codePoints) {
  if (!/[\ud800-\udbff]/.test(text)) return codePoints;
  let units = 0;
  for (let seen = 0; seen < codePoints; seen++) units += text.codePointAt(units) > 0xffff ? 2 : 1;
  return units;
}

/** A phrase as whole words, in any case, across line breaks, and with a plural ending. */
export function patternOf(phrase) {
  const words = phrase.split(/[\s-]+/).filter(Boolean).map((word) => word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&"));
  const ending = /\p{L}{4}$/u.test(phrase) ? "(?:e?s)?" : "";
  return new RegExp(`(?<![\\p{L}\\p{N}])${words.join("[\\s\\-]+")}${ending}(?![\\p{L}\\p{N}])`, "giu");
}

/** Join the lines that a page's margin broke, one unit for one so that positions hold. */
export const reflowed = (text) => text.replace(MARGIN_BREAK, " ");

/** Where each part of a long text starts, after the end of a sentence where there is one near. */
export function partStarts(text) {
  const starts = [0];
  while (text.length - starts.at(-1) > 1.5 * PART_UNITS) {
    const near = starts.at(-1) + PART_UNITS;
    const start = near + text.slice(near, near + 1_000).search(BREAK) + 2;
    starts.push(start + /[\udc00-\udfff]/.test(text[start]));
  }
  return starts;
}

/** Cut a text wherever a span starts or ends. Each piece lists the spans that cover it, the shortest first. */
export function pieces(text, spans) {
  const cuts = [...new Set([0, text.length, ...spans.flatMap((span) => [span.start, span.end])])].sort((a, b) => a - b);
  const coming = spans.toSorted((a, b) => b.start - a.start);
  let open = [];
  return cuts.slice(0, -1).map((start, index) => {
    open = open.filter((span) => span.end > start);
    while (coming.at(-1)?.start === start) open.push(coming.pop());
    open.sort((a, b) => a.end - a.start - (b.end - b.start));
    return { start, text: text.slice(start, cuts[index + 1]), covers: open.map((span) => span.index) };
  });
}
