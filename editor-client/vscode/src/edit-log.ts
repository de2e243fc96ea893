/**
 * Tells the person's changes to a draft from those of save actions, such as formatters.
 *
 * VS Code has no way to exempt a document from save actions, and does not say who made a change. A change at the
 * cursor is the person's. Any other is too, unless it is just what a save that ran at that moment would make.
 */

import { countChangedLines } from "./lines";

/** A formatter's change and the news of its save come together, but for delays on a busy machine. */
const SAME_SAVE_MS = 1000;
/** How long a save can take, from trimming whitespace to the end of a slow formatter. */
const MAX_SAVE_MS = 10_000;

/** The save actions that the person's settings turn on. */
export interface SaveActions {
  trims: boolean;
  formats: boolean;
}

interface Change {
  before: string;
  after: string;
  time: number;
  actions: SaveActions;
}

function withoutTrailingSpace(text: string): string {
  return text
    .split("\n")
    .map((line) => line.trimEnd())
    .join("\n")
    .trimEnd();
}

export class EditLog {
  /** The latest changes that a save action may have made, oldest first. */
  private doubtful: Change[] = [];
  private saveStart: number | undefined;

  constructor(
    /** The text in the editor. */
    public shownText: string,
    private readonly base: string,
  ) {}

  /** The text in the editor, less what a save has just done to it. */
  get ownText(): string {
    let text = this.shownText;
    let next = this.saveStart;
    for (const change of this.doubtful.toReversed()) {
      if (!this.isSaveAction(change, next)) break;
      text = change.before;
      if (next !== undefined) next = Math.min(next, change.time);
    }
    return text;
  }

  /** Records a change that is known to be the person's. */
  noteOwnChange(text: string): void {
    this.shownText = text;
    this.doubtful = [];
  }

  noteOtherChange(text: string, actions: SaveActions): void {
    const time = performance.now();
    this.doubtful = this.doubtful.filter((change) => time - change.time < MAX_SAVE_MS);
    this.doubtful.push({ before: this.shownText, after: text, time, actions });
    this.shownText = text;
  }

  /** Extensions hear of a save after VS Code's own save actions, and before or after each other's. */
  noteSaveStart(): void {
    this.saveStart = performance.now();
  }

  /** Returns the text to put back. */
  noteSaveEnd(): string {
    const text = this.ownText;
    this.saveStart = undefined;
    return text;
  }

  /** `next` is the time of the save's next step, if a save is known to run. */
  private isSaveAction({ before, after, time, actions }: Change, next: number | undefined): boolean {
    if (performance.now() - time > MAX_SAVE_MS) return false;
    const isDuringSave = this.saveStart !== undefined && time >= this.saveStart;
    const isFormat = actions.formats && next !== undefined && next - time < SAME_SAVE_MS;
    const isTrim = actions.trims && withoutTrailingSpace(before) === withoutTrailingSpace(after);
    if (!isDuringSave && !isFormat && !isTrim) return false;
    const leavesOutHunk = countChangedLines(this.base, after) < countChangedLines(this.base, before);
    return !leavesOutHunk;
  }
}
