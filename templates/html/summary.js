// Draws what stands above the list of changes: problems, losses, risks, findings, the cost and Azure's diagnostics.

import { badge, byId, el, link, number, prose, shortType, sourceLink, withCommas } from "./dom.js";
import { report, stackOf } from "./data.js";
import { fill } from "./batches.js";
import { pendingBadge } from "./diff.js";
import { linkToView } from "./rows.js";
/** @import { CostRow, Diagnostic, Finding, Loss, Risk, TableRow } from "./report.d.ts" */
/** @import { Child } from "./dom.js" */

/** The worst comes first. @type {Record<string, string>} */
const LEVELS = { block: "Blocked", warn: "Warning", note: "Note" };
const TABLE_ROWS_PER_BATCH = 50;
const REMARKS_PER_BATCH = 20;

export function drawOverview() {
  for (const { stacks, cause } of report.problems) {
    const title = stacks.length ? `Not evaluated: ${stacks.join(", ")}` : "Incomplete";
    byId("problems").append(el("div.notice.incomplete", el("strong", title), el("pre", cause)));
  }
  byId("problems").append(...report.notices.map((notice) => el("p.notice", prose(notice))));
  if (report.shown.pending) byId("tally").append(` · already pending: ${number(report.shown.pending)}`);

  fill("losses", report.losses, drawLoss, TABLE_ROWS_PER_BATCH);
  fill("risks", report.risks, drawRisk, TABLE_ROWS_PER_BATCH);
  fill("findings", findingsAlike(), drawFinding, REMARKS_PER_BATCH);
  fill("diagnostics", report.diagnostics, drawDiagnostic, REMARKS_PER_BATCH);
  drawCost();
  drawFooter();
}

function drawCost() {
  if (!report.cost) return;
  const { summary, caveat, items, unpriced } = report.cost;
  const rows = [...items, ...unpriced];
  if (!rows.length) byId("tally").append(` · cost: ${summary}`);
  byId("cost-summary").append(summary);
  byId("cost-caveat").append(caveat);
  fill("cost", rows, drawCostRow, TABLE_ROWS_PER_BATCH);
}

/** @param {CostRow} row */
function drawCostRow({ stack, name, part, before, after, difference, reason }) {
  const sizes = new Set([before?.size, after?.size].filter(Boolean));
  return el(
    "tr",
    el("td", difference ?? "not priced"),
    el("td", el("code.name", name), part ? `, ${part}` : ""),
    el("td.faint", reason ? prose(reason) : [...sizes].join(" → ")),
    el("td.faint", stack),
  );
}

/** @param {{ level: string, approved?: boolean }} finding */
function levelBadge({ level, approved }) {
  return approved ? badge("pass", "Approved") : badge(level, LEVELS[level] ?? level);
}

/** @param {Loss} loss */
function drawLoss(loss) {
  return drawTableRow(loss, [badge(loss.kind === "delete" ? "delete" : "detach", loss.label)]);
}

/** @param {Risk} risk */
function drawRisk(risk) {
  return drawTableRow(risk, [levelBadge(risk), " ", ...prose(risk.summary)]);
}

/**
 * @param {TableRow} row
 * @param {Child[]} what
 */
function drawTableRow({ id, type, pending, resources, stacks, scopes, depth }, what) {
  const [onlyStack] = stacks.length === 1 ? stacks : [];
  const links = resources.map(({ name }) =>
    linkToView(onlyStack === undefined ? { q: name } : { stack: onlyStack, resource: id }, el("code.name", name)),
  );
  const place = [stacks.join(", "), scopes.join(", ")].filter(Boolean).join(" › ");
  return el(
    "tr",
    el("td", what, " ", pendingBadge(pending)),
    el("td", depth > 0 && el("span.faint", "↳ "), withCommas(links), el("div.faint", sourceLink(resources[0]?.source))),
    el("td.faint", shortType(type)),
    el("td.faint", place),
  );
}

/** Groups the findings that say the same, with the worst first. */
function findingsAlike() {
  const all = report.stacks.flatMap((stack) => stack.findings).concat(report.findings);
  const worstFirst = Object.keys(LEVELS).flatMap((level) => all.filter((finding) => finding.level === level));
  return [...Map.groupBy(worstFirst, ({ rule, level, approved, brief }) => [rule, level, approved, brief].join()).values()];
}

/** @param {Finding[]} alike */
function drawFinding(alike) {
  const first = /** @type {Finding} */ (alike[0]);
  const stacks = alike.flatMap(({ stack }) => (stack ? [el("code.name", stack)] : []));
  const preposition = stacks.length > 1 ? " in each of " : " in ";
  const text = el("span", link(first.url, first.rule), stacks.length > 0 && preposition, withCommas(stacks), ": ", prose(first.brief));
  return el("li", levelBadge(first), text);
}

/** @param {Diagnostic} diagnostic */
function drawDiagnostic({ about, places }) {
  const targets = places.map((place) => {
    const text = [stackOf(place).key, place.inWords].filter(Boolean).join(" › ");
    return Object.assign(el("li", el("code", text)), { title: place.target ?? "" });
  });
  const tone = { error: "block", warning: "warn" }[about.level] ?? "note";
  return el("li", badge(tone, about.level), el("div", el("strong", about.code), ` ${about.message}`, el("ul.members", targets)));
}

function drawFooter() {
  const facts = [
    report.hiddenProperties > 0 && `${number(report.hiddenProperties)} hidden as noise`,
    report.commit && `commit ${report.commit.slice(0, 7)}`,
    report.baseCommit && `base ${report.baseCommit.slice(0, 7)}`,
    report.bicepVersion && `Bicep ${report.bicepVersion}`,
    report.runUrl && link(report.runUrl, "run"),
  ];
  byId("footer").append(...facts.flatMap((fact) => (fact ? [fact, " · "] : [])), "whatif-gate");
}
