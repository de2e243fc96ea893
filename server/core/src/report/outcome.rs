//! An entry as the outcome of a call.

use writegate_text::outcome::{FileOutcome, Outcome, Problem, Reason, Refusal, Status};
use writegate_text::text::line_count;

use super::disclose::{Archive, Audience};
use super::{for_agent, line_comments};
use crate::change::{Fate, Resolution, Undone};
use crate::host::Host;
use crate::ledger::{Entry, FileRecord, Part, Record, State};

/// How much of a file's text one outcome holds: in each diff, and in all of them together.
const MAX_DIFF_BYTES: usize = 6000;
const MAX_EXCERPT_BYTES: usize = 9000;
const MAX_DIFF_LINES: usize = 120;
const MAX_LINE_BYTES: usize = 400;
const MAX_PROBLEMS: usize = 20;
/// What a model is given of a list of files, and of what the person wrote.
const MAX_FILE_LIST_BYTES: usize = 12_000;
const MAX_COMMENT_BYTES: usize = 4000;
const MAX_LINE_COMMENTS: usize = 50;

/// With no audience, the outcome has none of the files' text.
pub fn outcome(host: &Host, entry: &Entry, audience: Option<Audience>) -> Outcome {
    with_excerpts(Archive::open(host).ok(), entry, audience)
}

/// For an entry that is known to have no text to quote. It reads nothing.
pub fn bare_outcome(entry: &Entry) -> Outcome {
    with_excerpts(None, entry, None)
}

fn with_excerpts<'a>(archive: Option<Archive<'a>>, entry: &'a Entry, audience: Option<Audience<'a>>) -> Outcome {
    let Entry { record, files } = entry;
    let stored = archive.as_ref().and_then(|archive| archive.ledger.parts(record.id()).ok()).unwrap_or_default();
    let mut excerpts = Excerpts { archive, stored, entry, audience, room: MAX_EXCERPT_BYTES };
    let mut outcome = Outcome::new(status_of(record), "");
    outcome.review_id = Some(record.id().to_string());
    outcome.task = Some(record.origin.task.to_string());
    outcome.reason = match record.state() {
        State::Done(Resolution::Refused(refusal)) => Some(refusal.reason),
        State::Done(Resolution::Torn(_)) => Some(Reason::Io),
        _ => None,
    };
    outcome.merged = record.is_written() && entry.accepted().any(|(_, file)| file.facts.result.is_merged);
    outcome.problems_checked = record.is_written().then_some(record.is_checked);
    outcome.diff = excerpts.positions(Part::Diff).first().and_then(|&position| excerpts.diff(position));
    add_comments(&mut outcome, &excerpts);

    let mut of_files: Vec<_> = files.iter().map(|file| file_outcome(record, file)).collect();
    for position in excerpts.positions(Part::UserEdits) {
        of_files[position].user_edits = excerpts.user_edits(position);
    }
    for position in excerpts.positions(Part::Problems) {
        of_files[position].problems = excerpts.problems(position);
    }
    if let Some((file, facts)) = of_files.first().zip(files.first().map(|file| &file.facts))
        && (!record.origin.is_set || outcome.status == Status::Refused && files.len() == 1)
    {
        outcome.path = Some(file.path.clone()).filter(|path| !path.is_empty());
        outcome.is_outside_workspace = facts.access.is_outside_workspace;
    }
    if outcome.reason == Some(Reason::OutsideWorkspace) {
        outcome.is_outside_workspace = Some(true);
    }
    let left = record.origin.undoes.as_ref().map_or(&[][..], |undone| &undone.left);
    if record.origin.is_set || !left.is_empty() {
        for file in left {
            let status = if file.is_conflict { Status::Conflict } else { Status::Refused };
            of_files.push(FileOutcome { path: file.name.clone(), status, ..FileOutcome::default() });
        }
        outcome.files = Some(of_files);
    } else if let Some(file) = of_files.pop() {
        (outcome.operation, outcome.warnings, outcome.cleanups) = (file.operation, file.warnings, file.cleanups);
        (outcome.user_edits, outcome.problems) = (file.user_edits, file.problems);
    }

    outcome.message = record.message.clone().unwrap_or_else(|| for_agent::message(entry));
    let is_unwritten = matches!(outcome.status, Status::Conflict | Status::Refused) && record.message.is_none();
    if let Some(&position) = excerpts.positions(Part::Typed).first().filter(|_| is_unwritten) {
        let id = record.origin.file_id(position);
        outcome.message.push_str(&format!(" The user's edited text is kept: `writegate show {id}`."));
    }
    if excerpts.stored.contains(&(0, Part::Quote))
        && let Some(Ok(quote)) = excerpts.text(0, Part::Quote)
    {
        outcome.message.push_str(&format!(" {}", excerpts.capped(&quote)));
    }
    outcome
}

pub fn status_of(record: &Record) -> Status {
    let State::Done(resolution) = record.state() else { return Status::Pending };
    let leaves_some = record.origin.undoes.as_ref().is_some_and(Undone::leaves_some);
    match resolution {
        Resolution::Written | Resolution::Unchanged if leaves_some && !record.is_partial => Status::Partial,
        Resolution::Written | Resolution::WrittenDifferently if record.is_partial => Status::Partial,
        Resolution::Written | Resolution::WrittenDifferently => Status::Written,
        Resolution::Unchanged if record.is_partial => Status::Rejected,
        Resolution::Unchanged => Status::Unchanged,
        Resolution::Rejected | Resolution::RejectedWithTask => Status::Rejected,
        Resolution::Preview => Status::Preview,
        Resolution::Conflict { .. } => Status::Conflict,
        Resolution::Cancelled(_) => Status::Cancelled,
        Resolution::Refused(_) | Resolution::Torn(_) => Status::Refused,
    }
}

pub fn status_of_file(record: &Record, file: &FileRecord) -> Status {
    match (file.facts.fate, status_of(record)) {
        (Fate::Unchanged, _) => Status::Unchanged,
        (Fate::Rejected, status) if status != Status::Pending => Status::Rejected,
        (_, Status::Partial) => Status::Written,
        (_, status) => status,
    }
}

/// Cuts what grows with a set, or with what the person wrote. The files that need attention stay.
pub fn fit_for_model(mut outcome: Outcome) -> Outcome {
    outcome.comment = outcome.comment.map(|comment| shortened(&comment, MAX_COMMENT_BYTES));
    outcome.line_comments.truncate(MAX_LINE_COMMENTS);
    for comment in &mut outcome.line_comments {
        comment.text = shortened(&comment.text, MAX_LINE_BYTES);
        comment.line_text = comment.line_text.as_ref().map(|text| shortened(text, MAX_LINE_BYTES));
    }
    let Some(files) = &mut outcome.files else { return outcome };
    let size = |file: &FileOutcome| serde_json::to_string(file).map_or(0, |json| json.len());
    if files.iter().map(size).sum::<usize>() > MAX_FILE_LIST_BYTES {
        let (count, usual) =
            (files.len(), if outcome.status == Status::Partial { Status::Written } else { outcome.status });
        files.sort_by_key(|file| {
            (file.user_edits.is_none(), file.status == usual, file.problems.is_empty(), file.warnings.is_empty())
        });
        let mut total = 0;
        files.retain(|file| {
            total += size(file);
            total <= MAX_FILE_LIST_BYTES
        });
        outcome.files_omitted = Some(count - files.len());
    }
    outcome
}

fn file_outcome(record: &Record, file: &FileRecord) -> FileOutcome {
    let facts = &file.facts;
    FileOutcome {
        path: facts.place.name.clone(),
        status: status_of_file(record, file),
        operation: facts.operation,
        from: facts.from.as_ref().map(|from| from.name.clone()),
        warnings: facts.notes.warnings.clone(),
        cleanups: facts.notes.cleanups.iter().map(|cleanup| cleanup.code).collect(),
        ..FileOutcome::default()
    }
}

/// A draft's comments are the person's own until they decide.
fn add_comments(outcome: &mut Outcome, excerpts: &Excerpts) {
    if matches!(outcome.status, Status::Pending | Status::Cancelled) {
        return;
    }
    let (mut comments, mut labelled) = (Vec::new(), Vec::new());
    let Excerpts { archive, entry, audience, .. } = excerpts;
    for (position, FileRecord { facts, .. }) in entry.files.iter().enumerate() {
        // A client may send a comment on the whole set with each of its files.
        if let Some(comment) = facts.work.comment.as_ref().filter(|comment| !comments.contains(comment)) {
            comments.push(comment);
            labelled.push(format!("{}: {comment}", facts.place.name));
        }
        outcome.line_comments.extend(line_comments::placed(archive.as_ref(), entry, position, *audience));
    }
    outcome.comment = if comments.len() > 1 { Some(labelled.join("\n")) } else { comments.pop().cloned() };
}

struct Excerpts<'a> {
    archive: Option<Archive<'a>>,
    /// The texts that the ledger has, each with its file's position.
    stored: Vec<(usize, Part)>,
    entry: &'a Entry,
    audience: Option<Audience<'a>>,
    /// How many more bytes of text the outcome can take.
    room: usize,
}

impl Excerpts<'_> {
    fn positions(&self, part: Part) -> Vec<usize> {
        let stored = self.stored.iter().filter(|(_, stored)| *stored == part).map(|(position, _)| *position);
        stored.filter(|&position| position < self.entry.files.len()).collect()
    }

    /// An error if the text is withheld.
    fn text(&self, position: usize, part: Part) -> Option<Result<String, Refusal>> {
        let bytes = self.archive.as_ref()?.disclose(self.entry, position, part, self.audience?).transpose()?;
        Some(bytes.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    fn diff(&mut self, position: usize) -> Option<String> {
        let facts = &self.entry.files[position].facts;
        Some(match self.text(position, Part::Diff)? {
            Ok(diff) => self.capped(&diff),
            Err(_) if *self.entry.record.state() == State::Done(Resolution::Preview) => format!(
                "The text of {} is withheld. Lines: {} removed, {} added.\n",
                facts.place.name, facts.removed, facts.added
            ),
            Err(_) => format!("The text of {} is withheld.\n", facts.place.name),
        })
    }

    fn user_edits(&mut self, position: usize) -> Option<String> {
        let name = &self.entry.files[position].facts.place.name;
        if self.room == 0 {
            return Some(format!("The user edited {name}; read the file to see its text.\n"));
        }
        Some(match self.text(position, Part::UserEdits)? {
            Ok(diff) => self.capped(&diff),
            Err(_) => format!("The user edited {name}. Its text is withheld.\n"),
        })
    }

    /// An error's message may quote its line.
    fn problems(&mut self, position: usize) -> Vec<Problem> {
        let mut problems: Vec<Problem> = match self.text(position, Part::Problems) {
            Some(Ok(json)) => serde_json::from_str(&json).unwrap_or_default(),
            Some(Err(_)) => vec![Problem { line: None, message: "[withheld]".to_owned() }],
            None => Vec::new(),
        };
        problems.truncate(if self.room > 0 { MAX_PROBLEMS } else { 1 });
        for problem in &mut problems {
            problem.message = shortened(&problem.message, MAX_LINE_BYTES);
            self.room = self.room.saturating_sub(problem.message.len());
        }
        problems
    }

    /// A person who asks to see an entry gets it whole.
    fn capped(&mut self, text: &str) -> String {
        if matches!(self.audience, Some(Audience::Person)) {
            return text.to_owned();
        }
        let limit = self.room.min(MAX_DIFF_BYTES);
        let (mut kept, mut left_out) = (String::new(), line_count(text));
        for line in text.split_inclusive('\n').take(MAX_DIFF_LINES) {
            let line =
                if line.len() > MAX_LINE_BYTES { shortened(line, MAX_LINE_BYTES) + "\n" } else { line.to_owned() };
            if kept.len() + line.len() > limit {
                break;
            }
            kept.push_str(&line);
            left_out -= 1;
        }
        self.room = if left_out > 0 && limit == self.room { 0 } else { self.room - kept.len() };
        if left_out > 0 {
            kept.push_str(&format!("… {left_out} more lines of diff are left out; read the file to see its text.\n"));
        }
        kept
    }
}

fn shortened(text: &str, limit: usize) -> String {
    if text.len() <= limit { text.to_owned() } else { format!("{} …", &text[..text.floor_char_boundary(limit)]) }
}
