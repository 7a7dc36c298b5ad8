#pragma once

namespace lockstep {

/// The series' colours can be told apart with the common kinds of colour blindness.
inline constexpr const char* kPageStyle = R"(
:root { --ink: #1b2432; --soft: #5a6678; --rule: #e2e7ee; --paper: #f4f6f9; --card: #fff; --good: #13794b; --bad: #b42318; }
* { box-sizing: border-box; }
body { margin: 0; background: var(--paper); color: var(--ink); font: 15px/1.5 Inter, system-ui, sans-serif; }
header { background: #14233c; color: #fff; }
header > div, main { max-width: 1140px; margin: auto; padding: 24px; }
header > div { padding: 30px 24px; }
header small { color: #a9bbd6; font-size: 13px; letter-spacing: .08em; text-transform: uppercase; }
header ul { color: #dbe5f4; font-size: 15px; }
h1 { margin: 4px 0 8px; font-size: 32px; line-height: 1.25; }
h2 { margin: 0 0 4px; font-size: 18px; }
dl { display: flex; flex-wrap: wrap; gap: 8px 28px; margin: 18px 0 0; font-size: 13px; overflow-wrap: anywhere; }
dt { color: #a9bbd6; }
dd { margin: 0; }
main, .sections { display: grid; grid-template-columns: 1fr 1fr; gap: 18px; }
section { grid-column: 1 / -1; min-width: 0; overflow-x: auto; padding: 20px 24px; background: var(--card);
  border: 1px solid var(--rule); border-radius: 10px; }
@media (min-width: 900px) { section.half { grid-column: auto; } }
p { margin: 0 0 10px; color: var(--soft); font-size: 14px; }
ul { margin: 8px 0 0; padding-left: 18px; font-size: 14px; overflow-wrap: anywhere; }
li { margin: 3px 0; }
.badge { padding: 3px 10px; margin-left: 8px; border-radius: 99px; background: #6b7686; color: #fff;
  font-size: 13px; font-weight: 600; vertical-align: middle; }
.badge.pass { background: var(--good); }
.badge.fail { background: var(--bad); }
table { width: 100%; border-collapse: collapse; font-size: 13.5px; font-variant-numeric: tabular-nums; }
th { color: var(--soft); font-size: 12px; font-weight: 600; white-space: nowrap; }
th, td { padding: 7px 10px; text-align: left; vertical-align: top; }
td { border-top: 1px solid var(--rule); }
.number { text-align: right; white-space: nowrap; }
tr.unranked { color: var(--soft); }
tr.wrong { color: var(--bad); font-weight: 600; }
tr.advice { font-weight: 600; }
tr.lines td { padding-top: 0; border: 0; }
pre { margin: 0 0 6px; padding: 7px 10px; border-radius: 6px; background: var(--paper); white-space: pre-wrap;
  overflow-wrap: anywhere; font: 12px/1.5 ui-monospace, "DejaVu Sans Mono", monospace; user-select: all; }
pre.script { padding: 12px 14px; font-size: 12.5px; }
h3 { margin: 16px 0 6px; font-size: 15px; }
table + p, table + ul { margin-top: 12px; }
pre span { white-space: pre; }
summary { color: var(--soft); font-size: 13px; cursor: pointer; }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; margin-bottom: 6px; font-size: 12.5px; }
.legend i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px; background: var(--c); }
svg { display: block; width: 100%; min-width: 440px; }
section:not(.half) svg { min-width: 800px; }
rect, circle { fill: var(--c); }
polyline { fill: none; stroke: var(--c); stroke-width: 2; stroke-linejoin: round; }
.grid { stroke: var(--rule); }
.mark { stroke: var(--ink); stroke-width: 2; }
.tick { fill: var(--soft); font-size: 11.5px; }
.name { fill: var(--ink); font-size: 12px; }
.c0 { --c: #0072b2; } .c1 { --c: #e69f00; } .c2 { --c: #009e73; } .c3 { --c: #cc79a7; }
.c4 { --c: #56b4e9; } .c5 { --c: #d55e00; } .c6 { --c: #aab2bf; } .c7 { --c: #5b4a9e; }
@media print { section { break-inside: avoid; } * { print-color-adjust: exact; } }
)";

}  // namespace lockstep
