// Measuring and cutting text as a person sees it. JavaScript counts an emoji as two characters, or as many more.

const graphemes = new Intl.Segmenter();
const LONGEST_GRAPHEME = 64;

export const lengthOf = (text) => text.length - (text.match(/[\udc00-\udfff]/g)?.length ?? 0);

// At most `limit` of JavaScript's characters, cut where one of a person's ends.
export function clip(text, limit) {
  if (text.length <= limit) return text;
  return text.slice(0, graphemes.segment(text.slice(0, limit + LONGEST_GRAPHEME)).containing(limit).index);
}
