"""The report page's style sheet. It is Python so that every kind of install carries it."""

STYLE = """
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #ffffff; --line: #e1e4e9; --chip: #eef0f4;
  --text: #1a1f29; --quiet: #5b6472;
  --bad: #b42318; --bad-back: #fef1f0; --warn: #9a5b00; --warn-back: #fff7e6; --good: #16753f;
  --deny: #d9453a; --ask: #c463b8; --override: #eda321; --mask: #3878d6; --save: #2ba585;
  --audit: #5d5a8c; --allow: #bcc3ce;
}
@media screen and (prefers-color-scheme: dark) {
  :root {
    --page: #0f1218; --card: #181c24; --line: #2b313c; --chip: #242a35;
    --text: #e7eaf0; --quiet: #9ca5b4;
    --bad: #ff8f85; --bad-back: #2c1a1b; --warn: #f3bd5b; --warn-back: #292214; --good: #62d094;
    --deny: #ee6257; --ask: #d983ce; --override: #f0b040; --mask: #5a96ee; --save: #3dbf9c;
    --audit: #b3afe0; --allow: #4a5362;
  }
}
* { box-sizing: border-box; }
body {
  max-width: 1120px; margin: 0 auto; padding: 36px 24px;
  background: var(--page); color: var(--text);
  font: 15px/1.45 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif;
  font-variant-numeric: tabular-nums; overflow-wrap: anywhere;
  print-color-adjust: exact;
}
h1 { margin: 0; font-size: 28px; letter-spacing: -.02em; }
h2 { margin: 0 0 6px; font-size: 18px; }
h3 { margin: 14px 0 2px; font-size: 13px; color: var(--quiet); }
h2.part {
  margin: 32px 0 10px; font-size: 13px; letter-spacing: .07em; text-transform: uppercase;
  color: var(--quiet);
}
header p { margin: 4px 0 0; color: var(--quiet); }
header .filtered { color: var(--warn); }
footer { margin-top: 24px; font-size: 13px; color: var(--quiet); }
time { display: inline-block; }
small { display: block; font-size: 13px; color: var(--quiet); }
code, .name { font: 13px/1.6 ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
code { padding: 1px 5px; border-radius: 4px; background: var(--chip); }
b.name { font-weight: 700; }
.hint { margin: 0 0 8px; color: var(--quiet); }
.lost { color: var(--bad); }

.tiles { display: grid; grid-template-columns: repeat(3, 1fr); gap: 16px; }
.tile, .card { border: 1px solid var(--line); border-radius: 10px; background: var(--card); }
.tile { padding: 14px 20px 16px; color: inherit; text-decoration: none; }
.tile b { display: block; font-size: 36px; line-height: 1.2; color: var(--tone); }
.tile span { font-weight: 600; }
a.tile { background: var(--back); border-color: var(--tone); }
a.tile:hover span { text-decoration: underline; }
.good { --tone: var(--good); }
.bad { --tone: var(--bad); --back: var(--bad-back); }
.warn { --tone: var(--warn); --back: var(--warn-back); }
.card { margin-top: 16px; padding: 18px 20px 14px; scroll-margin-top: 16px; }
.card.bad h2, .card.warn h2 { color: var(--tone); }

table { width: 100%; border-collapse: collapse; table-layout: fixed; font-size: 14px; }
th, td { padding: 8px 16px 8px 0; text-align: left; vertical-align: top; }
th:last-child, td:last-child { padding-right: 0; }
th { font-size: 12px; font-weight: 600; color: var(--quiet); }
td { border-top: 1px solid var(--line); }
.rotate th:nth-child(2) { width: 12%; }
.rotate th:nth-child(3) { width: 25%; }
.rotate th:nth-child(4) { width: 15%; }
.rotate th:nth-child(5) { width: 29%; }
.ranks th:first-child { width: 56%; }
.ranks th:last-child { width: 11%; }
.projects th:nth-child(-n+3) { width: 20%; }
.ranks tr > :last-child, .projects tr > :nth-child(n+4), .figures tr > :nth-child(n+2) {
  text-align: right;
}
details { border-top: 1px solid var(--line); }
summary { padding: 9px 0; cursor: pointer; font-size: 14px; color: var(--quiet); }
summary:hover { color: var(--text); }

.deny { --ink: var(--deny); }
.ask { --ink: var(--ask); }
.override { --ink: var(--override); }
.mask { --ink: var(--mask); }
.save { --ink: var(--save); }
.audit { --ink: var(--audit); }
.allow { --ink: var(--allow); }
svg { display: block; overflow: visible; }
rect { fill: var(--ink); }
text { font-size: 12px; text-anchor: middle; fill: var(--quiet); }
text.total { font-weight: 600; fill: var(--text); }
text.scale { text-anchor: start; }
line { stroke: var(--line); }
line.peak { stroke-dasharray: 4 4; }
.labels { margin-bottom: 10px; }
.legend { display: flex; flex-wrap: wrap; gap: 4px 20px; margin: 8px 0; padding: 0; }
.legend li { list-style: none; font-size: 14px; }
.legend i {
  display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px;
  background: var(--ink);
}
.share { display: grid; grid-template-columns: 4em 1fr; align-items: center; }

@media screen and (max-width: 760px) {
  body { padding: 20px 12px; }
  .card { padding: 14px 14px 8px; }
  .tiles { grid-template-columns: 1fr; gap: 8px; }
  .tile { display: grid; grid-template-columns: minmax(64px, auto) 1fr; padding: 10px 14px; }
  .tile b { grid-row: span 2; padding-right: 12px; }
  thead { display: none; }
  table, tbody, tr { display: block; }
  tr { padding: 8px 0; border-top: 1px solid var(--line); }
  td { display: grid; grid-template-columns: 92px minmax(0, 1fr); padding: 2px 0; border: 0; }
  .card table tr > td:nth-child(n) { text-align: left; }
  td::before {
    content: attr(data-name); padding: 2px 8px 0 0; font-size: 12px; color: var(--quiet);
  }
  td > code { justify-self: start; }
  .labels text:nth-child(even) { display: none; }
  text { font-size: 11px; }
}
@media print {
  tr, .tile, svg { break-inside: avoid; }
}
"""
