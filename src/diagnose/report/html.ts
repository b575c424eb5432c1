/** Markup that is safe to put in a page. Only `html` makes it, so users' text always stays text. */
export class Html {
  constructor(readonly markup: string) {}
}

type Part = Html | string | number | false | undefined | readonly Part[];

function markupOf(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(markupOf).join('');
  return part === false || part === undefined
    ? ''
    : String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (strings: TemplateStringsArray, ...parts: Part[]): Html =>
  new Html(strings.reduce((markup, text, i) => markup + markupOf(parts[i - 1]) + text));

export const tableOf = (heads: string[], rows: Part[][]): Html =>
  html`<table><tr>${heads.map((head) => html`<th>${head}</th>`)}</tr>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</table>`;

const STYLE = new Html(`
:root { color-scheme: light dark; --faint: #8883; --ink: #3572b0; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere; }
h2 { margin-top: 1.6em; border-bottom: 1px solid var(--faint); }
table { border-collapse: collapse; } th, td { text-align: left; padding: .2em 1.2em .2em 0; vertical-align: top; }
td:not(:last-child) { overflow-wrap: normal; }
.figures { display: flex; flex-wrap: wrap; gap: 1em; } figure { margin: 0; width: 260px; } figure.wide { width: 530px; max-width: 100%; }
figcaption { font-size: 13px; } figure img { width: 128px; height: 128px; object-fit: contain; background: var(--faint); margin-right: 2px; }
svg { display: block; width: 100%; background: #8881; } .bars { fill: var(--ink); } .clipped { fill: #d33; }
polyline { fill: none; stroke: var(--ink); vector-effect: non-scaling-stroke; } .source polyline { stroke: #888; }`);

export const pageOf = (title: string, body: Html): string =>
  html`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>${title}</title><style>${STYLE}</style>
<h1>${title}</h1>
${body}
</html>
`.markup;
