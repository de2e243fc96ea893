/** The messages that the extension and the server exchange, as docs/protocol.md describes them. */

import { type ApplyWorkspaceEditParams, NotificationType, RequestType } from "vscode-languageclient/node";

export const PROTOCOL_VERSION = 1;

export const TOOLS = ["write_to_file", "file_write", "edit_file", "await_review"];

export interface Note {
  code: string;
  message: string;
  line?: number | null;
}

export interface Proposal {
  id: string;
  path: string;
  uri: string;
  base: string;
  caller: string;
  operation: "created" | "modified" | "appended" | "removed";
  added: number;
  removed: number;
  first_line: number;
  warnings: Note[];
  cleanup_notes: Note[];
  form_change?: string | null;
}

export interface ReviewRequest extends ApplyWorkspaceEditParams {
  review?: Proposal;
}

export type Decision = "accepted" | "rejected";

export interface ReviewAnswer {
  applied: boolean;
  review?: { decision: Decision; text?: string; comment?: string };
}

/** The fields of a tool's outcome that the extension reads. Callers of the API get all of them. */
export interface Outcome {
  status: string;
  message: string;
}

export interface Settled extends Outcome {
  id: string;
}

export interface BufferChange {
  before: string;
  after: string;
}

export interface Written {
  id: string;
  uri: string;
  removed: boolean;
  buffer?: BufferChange | null;
}

export interface Problem {
  line: number;
  message: string;
}

export interface HistoryEntry {
  id: string;
  time: string;
  caller: string;
  path: string;
  uri: string;
  status: string;
  operation?: string | null;
  added: number;
  removed: number;
  can_undo: boolean;
}

export const closeReview = new NotificationType<{ id: string }>("writegate/closeReview");
export const didSettle = new NotificationType<Settled>("writegate/didSettle");
export const didWrite = new RequestType<Written, { problems: Problem[] } | null, void>("writegate/didWrite");

export const bufferState = new NotificationType<{ uri: string; version: number; modified: boolean; encoding?: string }>(
  "writegate/bufferState",
);
export const merge = new RequestType<{ base: string; ours: string; theirs: string }, { text: string } | null, void>(
  "writegate/merge",
);
export const history = new RequestType<{ limit?: number }, HistoryEntry[], void>("writegate/history");
export const historyEntry = new RequestType<{ id: string }, { before: string | null; after: string | null }, void>(
  "writegate/historyEntry",
);
export const undo = new RequestType<{ id: string }, Outcome, void>("writegate/undo");
