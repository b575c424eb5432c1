/** Markup that is safe to put in a page. Only `html` makes it, so users' text always stays text. */
export class Html {
  constructor(readonly markup: string) {}
}

export type Part = Html | string | number | false | undefined | readonly Part[];

function markupOf(part: Part): string {
  if (part instanceof Html) return part.markup;
  if (Array.isArray(part)) return part.map(markupOf).join('');
  return part === false || part === undefined
    ? ''
    : String(part).replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (strings: TemplateStringsArray, ...parts: Part[]): Html =>
  new Html(strings.reduce((markup, text, i) => markup + markupOf(parts[i - 1]) + text));

export const tableOf = (heads: Part[], rows: Part[][]): Html =>
  html`<div class="scroll"><table><tr>${heads.map((head) => html`<th>${head}</th>`)}</tr>${rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`)}</table></div>`;

const STYLE = new Html(`
:root { color-scheme: light dark; --faint: #8883; --ink: #3572b0; --bad: #d8382e; --good: #1d9a4a; }
body { font: 15px/1.45 system-ui, sans-serif; max-width: 1100px; margin: 1.5em auto; padding: 0 1em; overflow-wrap: anywhere; }
h1 { font-size: 1.2em; opacity: .7; } h2 { margin-top: 1.6em; border-bottom: 1px solid var(--faint); }
.verdict { display: flex; flex-wrap: wrap; align-items: baseline; gap: .2em 1.5em; margin: 0; } .verdict b { font-size: 2.4em; }
.faults li { margin: .3em 0; white-space: pre-line; } .faults li::marker { color: var(--bad); }
.scroll { overflow-x: auto; } table { border-collapse: collapse; overflow-wrap: normal; }
th, td { text-align: left; padding: .2em 1.2em .2em 0; vertical-align: top; }
.figures { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(330px, 100%), 1fr)); gap: 1.5em; }
.figures.wide { grid-template-columns: repeat(auto-fill, minmax(min(480px, 100%), 1fr)); }
figure { margin: 0; } figcaption { font-size: 13px; }
.pictures { display: flex; gap: 4px; align-items: center; } .pictures > * { flex: 1; min-width: 0; position: relative; }
img { display: block; width: 100%; } .pictures > img { aspect-ratio: 1; object-fit: contain; background: var(--faint); }
.transcript { font: 15px monospace; white-space: pre-wrap; margin: .3em 0; } ins { color: var(--good); } del { color: var(--bad); }
.over { position: absolute; inset: 0; height: 100%; opacity: .55; } .drawn { overflow: hidden; }
.box, .mark { position: absolute; box-sizing: border-box; font: 600 11px system-ui; white-space: nowrap; color: var(--side); }
.box { border: 2px solid var(--side); color: #fff; text-shadow: 0 0 3px #000, 0 0 2px #000; }
.mark { top: 0; bottom: 0; border-left: 2px solid var(--side); padding-left: 2px; }
.path { position: absolute; inset: 0; height: 100%; background: none; } .path .dots { stroke-width: 7; }
.path path { fill: none; stroke: var(--side); stroke-width: 2; stroke-linecap: round; vector-effect: non-scaling-stroke; }
.predicted { --side: #e07b00; } .truth { --side: var(--good); } .wrong { --side: var(--bad); }
.box.truth { border-style: dashed; } .mark.truth { border-left-style: dashed; } .box.truth, .mark.truth { display: flex; align-items: end; }
.chart { display: grid; grid-template-columns: 4.6em minmax(0, 1fr); font-size: 11px; margin-bottom: .5em; overflow-wrap: normal; }
.y, .y div { display: flex; flex: 1; flex-direction: column; justify-content: space-between; text-align: right; padding-right: 2px; }
.x { grid-column: 2; display: flex; justify-content: space-between; }
.plot { position: relative; border: solid #888; border-width: 0 0 1px 1px; } .plot img { height: 180px; }
svg { display: block; width: 100%; background: #8881; } .bars { fill: var(--ink); } .clipped { fill: var(--bad); }
.activation { color: var(--ink); } .weight { color: #e07b00; } .errors polyline { stroke: #888; stroke-width: 2; }
.errors path { stroke: currentColor; stroke-width: 6; stroke-linecap: round; vector-effect: non-scaling-stroke; }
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
