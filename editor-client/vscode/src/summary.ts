/** Writes the page that sums up a set. It is plain text, so nothing that an agent says becomes a link. */

import * as vscode from "vscode";
import { sameUri } from "./documents";
import type { Draft } from "./draft";
import { count } from "./messages";
import { type Proposal, SUMMARY_SCHEME } from "./proposal";
import type { Proposals } from "./proposals";
import { MAX_FILES_IN_DIFF } from "./tabs";
import { warningsOf } from "./warnings";

const MARKS = { created: "A", modified: "M", appended: "M", removed: "D", renamed: "R" };
/** A list in the page at the top of the diff stops here, so that the diff starts on the first screen. */
const MAX_LISTED_ON_TOP = 8;
/** What fits one side of a diff beside the side bar. */
const PAGE_WIDTH = 52;

export function markOf({ review }: Draft): string {
  return MARKS[review.operation];
}

function lineFor(draft: Draft): string {
  return `${markOf(draft)} ${draft.oldName ? `${draft.oldName} → ` : ""}${draft.name}`;
}

function shortened(lines: string[]): string[] {
  if (lines.length <= MAX_LISTED_ON_TOP) return lines;
  return [...lines.slice(0, MAX_LISTED_ON_TOP), `… and ${lines.length - MAX_LISTED_ON_TOP} more`];
}

/** What continues a line is indented, so a line break in a name can't pass for a line of this page. */
function wrapped(line: string): string {
  const rows: string[] = [];
  let row = "";
  for (const word of line.split(/\s/)) {
    if (row !== "" && row.length + word.length >= PAGE_WIDTH) {
      rows.push(row);
      row = " ";
    }
    row += row === "" ? word : ` ${word}`;
  }
  return [...rows, row].join("\n");
}

function pageFor(proposal: Proposal, isCover: boolean): string {
  const { drafts } = proposal;
  const { summary, caller } = proposal.first.review;
  const kept = drafts.filter(({ isLeftOut }) => !isLeftOut);
  let [added, removed] = [0, 0];
  const warnings: string[] = [];
  for (const draft of kept) {
    added += draft.review.added;
    removed += draft.review.removed;
    for (const { message } of warningsOf(draft)) warnings.push(`⚠ ${draft.name}: ${message}`);
  }
  const share = kept.length < drafts.length ? `${kept.length} of ` : "";
  const heading = [`${share}${count(drafts.length, "file")} from ${caller}, +${added} −${removed}`];
  if (summary) heading.unshift(summary);
  if (proposal.ending) heading.push(proposal.ending);
  if (drafts.length > MAX_FILES_IN_DIFF) {
    heading.push(`⚠ The diff has the first ${MAX_FILES_IN_DIFF} files. Open the others from the Proposals list.`);
  }

  const paragraphs = [heading, warnings];
  if (isCover) {
    paragraphs.push(["Click here to review them."], kept.map(lineFor));
  } else {
    paragraphs.push(shortened(kept.filter((draft) => draft.isRemoval || draft.oldName).map(lineFor)));
  }
  paragraphs.push(drafts.filter(({ isLeftOut }) => isLeftOut).map(({ name }) => `Left out: ${name}`));
  const texts = paragraphs.map((lines) => lines.map(wrapped).join("\n"));
  return texts.filter((text) => text !== "").join("\n\n");
}

export function registerSummaries(proposals: Proposals): vscode.Disposable {
  const changed = new vscode.EventEmitter<vscode.Uri>();

  function contentOf(uri: vscode.Uri): string {
    const proposal = proposals.proposalOf(uri);
    return proposal ? pageFor(proposal, sameUri(uri, proposal.coverUri)) : "";
  }

  function refresh(): void {
    for (const document of vscode.workspace.textDocuments) {
      const { uri } = document;
      if (uri.scheme !== SUMMARY_SCHEME || !proposals.proposalOf(uri)) continue;
      if (document.getText() !== contentOf(uri)) changed.fire(uri);
    }
  }

  return vscode.Disposable.from(
    vscode.workspace.registerTextDocumentContentProvider(SUMMARY_SCHEME, {
      onDidChange: changed.event,
      provideTextDocumentContent: contentOf,
    }),
    proposals.onDidChange(refresh),
  );
}
