/** The types of the review protocol, as docs/protocol.md describes them. */

export interface Note {
  code: string;
  message: string;
  line?: number;
}

export interface LineComment {
  line: number;
  text: string;
}

export interface Review {
  id: string;
  path: string;
  uri: string;
  base: string;
  caller: string;
  operation: "created" | "modified" | "appended" | "removed" | "renamed";
  added: number;
  removed: number;
  first_line: number;
  warnings: Note[];
  form_change?: string;
  set?: { id: string; index: number; count: number };
  from?: string;
  task: string;
  summary?: string;
  as_sent?: string;
  draft?: string;
  draft_comment?: string;
  draft_line_comments?: LineComment[];
  is_editable: boolean;
  notes: string[];
  folder_glob?: string;
  can_allow_task: boolean;
}

export interface ReviewAnswer {
  decision: "accepted" | "rejected" | "later";
  text?: string;
  comment?: string;
  line_comments?: LineComment[];
  allow?: "task" | { glob: string };
  reject?: "task";
}

export interface PendingReview {
  id: string;
  caller: string;
  task: string;
  summary?: string;
  title: string;
  path: string;
  files: number;
  time: string;
  is_shown_here: boolean;
  held_by?: string;
}

export interface Grant {
  id: string;
  description: string;
  task?: string;
  glob?: string;
  expires?: string;
}

export interface Status {
  pending: PendingReview[];
  grants: Grant[];
}

export interface HistoryRow {
  id: string;
  review_id: string;
  task: string;
  summary?: string;
  time: string;
  caller: string;
  path: string;
  from?: string;
  uri?: string;
  status: string;
  description: string;
  added: number;
  removed: number;
  can_undo: boolean;
  is_undone: boolean;
  has_draft: boolean;
}

export interface HistoryEntry {
  before: string | null;
  after: string | null;
  message?: string;
  typed?: string;
  comment?: string;
}

export interface DidWriteParams {
  id: string;
  uri: string;
  removed: boolean;
  from_uri?: string;
  buffer?: { before: string; after: string };
}

export interface DidWriteResult {
  errors?: {
    before: { line: number; message: string; text: string }[];
    after: { line: number; message: string; text: string }[];
  };
}

export interface DidSettleParams {
  id: string;
  path: string;
  status: string;
  message: string;
  set?: { id: string; message: string };
}

export interface CloseReviewParams {
  id: string;
  message: string;
}

export interface DidChangeReviewParams {
  id: string;
  notes: string[];
}

export interface SaveDraftParams {
  id: string;
  text?: string;
  comment?: string;
  line_comments?: LineComment[];
}
