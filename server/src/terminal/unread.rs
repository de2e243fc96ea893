//! Goes through the unread changes, one hunk at a time, as `git add -p` does.

use std::collections::HashSet;

use tokio::runtime::Handle;
use writegate_core::unread::{UnreadFile, UnreadHunk};
use writegate_text::outcome::{Refusal, Status};
use writegate_text::text::{self, counted};

use super::console::{Console, KEY_REPEAT, WORD_GAP};
use super::diff::{CONTEXT, Diff, Remark, changed_context};
use super::inbox::Stop;
use super::keys::Key;
use super::line_input::read_line;
use super::pager::Pager;
use super::style::{ADDED, BOLD, DIM, INFO, REMOVED, WARNING, offer, paragraph, styled};
use crate::broker::UnreadChanges;

const HELP: &str = "\
These changes are in your files already.
y, n      keep this change; leave it unread for now
u         undo this change, at once
a, d      keep, or undo, this change and the rest of its file
w         keep the whole rest, in every file
c         comment on this change for the agent
Space, b  next page, page back
+, -, r   more context, less context; show it again from the top
q         stop reading. What is left stays unread";

pub struct UnreadReader {
    changes: UnreadChanges,
    runtime: Handle,
    /// How many files were unread at the last count.
    pub file_count: usize,
    /// Whether to go through them as soon as no proposal waits.
    pub is_due: bool,
    /// The ids of the hunks that the person has passed over in this reading.
    skipped: HashSet<String>,
}

enum Choice {
    Keep(Vec<String>),
    Undo(Vec<String>),
    KeepAll(Vec<String>),
    Skip,
    Quit,
}

impl UnreadReader {
    /// What is unread already is read first. It must be called off the runtime's thread.
    pub fn new(changes: UnreadChanges, runtime: Handle) -> Self {
        let files = runtime.block_on(changes.read_afresh(|unread| unread.files())).unwrap_or_default();
        Self { changes, runtime, file_count: 0, is_due: !files.is_empty(), skipped: HashSet::new() }
    }

    pub fn count(&mut self) {
        self.file_count = self.runtime.block_on(self.changes.read(|unread| unread.files())).map_or(0, |it| it.len());
    }

    /// Returns at the end, or between two hunks if a proposal waits. A proposal never takes a hunk's place, since the
    /// key that was meant for the hunk would decide it.
    pub fn read(&mut self, console: &mut Console) -> Result<(), Stop> {
        let listing = self.runtime.block_on(self.changes.read_afresh(|unread| unread.files()));
        let files = explain_failure(console, listing).unwrap_or_default();
        let count = files.len();
        'files: for (index, file) in files.iter().enumerate() {
            let (path, mut current) = (file.place.path.clone(), Some(file.clone()));
            while let Some(file) = &current {
                let hunks: Vec<_> = file.hunks.iter().filter(|hunk| !self.skipped.contains(&hunk.id)).collect();
                let Some(first) = hunks.first() else { break };
                if !console.inbox.queue.reviews.is_empty() {
                    return Ok(());
                }
                let title = format!("Unread file {} of {count}: {}", index + 1, file.place.name);
                match self.ask(console, &title, file, &hunks, &files[index + 1..])? {
                    Choice::Keep(ids) => self.keep(console, ids),
                    Choice::Undo(ids) => self.undo(console, ids),
                    Choice::KeepAll(ids) => {
                        self.keep(console, ids);
                        break 'files;
                    }
                    Choice::Skip => drop(self.skipped.insert(first.id.clone())),
                    Choice::Quit => break 'files,
                }
                let path = path.clone();
                let again = self.runtime.block_on(self.changes.read(move |unread| unread.file(&path)));
                current = explain_failure(console, again).flatten();
            }
        }
        self.is_due = false;
        self.skipped.clear();
        self.count();
        // A key that was meant for one more hunk must not start the reading again, or quit.
        console.wait_for_quiet(KEY_REPEAT)
    }

    /// Shows the first of the file's hunks that are left. `later` has the files to come, as the reading found them.
    fn ask(
        &self,
        console: &mut Console,
        title: &str,
        file: &UnreadFile,
        hunks: &[&UnreadHunk],
        later: &[UnreadFile],
    ) -> Result<Choice, Stop> {
        let (hunk, [_, now], can_undo) = (hunks[0], file.texts(), file.obstacle.is_none());
        let before = without(hunk, &now);
        let (change, remarks) = (text::diff(&before, &now), remarks(file, hunk));
        let ids = |count: usize| hunks.iter().take(count).map(|hunk| hunk.id.clone()).collect();
        let rest = counted(hunks.len(), "change");
        let mut choices =
            vec![('u', "undo"), ('c', "comment"), ('a', "keep the rest of the file"), ('d', "undo the rest of it")];
        choices.retain(|(key, _)| (can_undo || !"ud".contains(*key)) && (hunks.len() > 1 || !"ad".contains(*key)));
        choices.extend((!later.is_empty()).then_some(('w', "keep the whole list")));
        choices.extend([('q', "stop"), ('?', "help")]);

        let (mut context, mut quiet) = (CONTEXT, KEY_REPEAT);
        loop {
            let columns = console.screen.columns();
            let (diff, question) = (
                Diff::new(&file.place.name, [&before, &now], &change, context),
                offer("Keep this change?", &choices, columns),
            );
            let mut heading = paragraph(BOLD, &format!("{title}  ({rest} left)"), columns);
            heading.extend(paragraph(DIM, &format!("By {}, in \"{}\"", hunk.caller, hunk.task_title), columns));
            heading.extend(remarks.iter().flat_map(|remark| remark.summary(columns)));
            let rows = diff.rows(columns, console.screen.palette(), remarks.clone());
            let mut pager = Pager::new(heading.into_iter().chain(rows), diff.lines(), "lines");
            pager.open(console, std::mem::take(&mut quiet), &question)?;
            // Each `break` shows the hunk anew.
            loop {
                match pager.ask(console, &question)? {
                    Key::Char('y' | 'u') if console.is_typing_on()? => {}
                    Key::Char('y') => return Ok(Choice::Keep(ids(1))),
                    Key::Char('u') if can_undo => return Ok(Choice::Undo(ids(1))),
                    Key::Char('n' | 's') => return Ok(Choice::Skip),
                    Key::Char('a') if console.confirm(&format!("Keep {rest}?"))? => {
                        return Ok(Choice::Keep(ids(usize::MAX)));
                    }
                    Key::Char('d') if can_undo && console.confirm(&format!("Undo {rest}?"))? => {
                        return Ok(Choice::Undo(ids(usize::MAX)));
                    }
                    Key::Char('w') => {
                        if let Some(ids) = self.confirm_all(console, file, later)? {
                            return Ok(Choice::KeepAll(ids));
                        }
                    }
                    Key::Char('q') | Key::Escape => return Ok(Choice::Quit),
                    Key::Char('c') => self.comment(console, file, hunk)?,
                    Key::Char('?' | 'h') => console.print(HELP),
                    Key::Char('r') => break,
                    Key::Char(key @ ('+' | '=' | '-')) => {
                        context = changed_context(context, key != '-');
                        break;
                    }
                    // A word that was meant for another window may end in y or u.
                    _ => console.wait_for_quiet(WORD_GAP)?,
                }
            }
        }
    }

    /// Names the files first, since most are out of sight. Hunks that were passed over stay unread.
    fn confirm_all(
        &self,
        console: &mut Console,
        first: &UnreadFile,
        later: &[UnreadFile],
    ) -> Result<Option<Vec<String>>, Stop> {
        let (mut ids, mut plain, mut marked) = (Vec::new(), Vec::new(), Vec::new());
        for file in std::iter::once(first).chain(later) {
            let hunks: Vec<_> = file.hunks.iter().filter(|hunk| !self.skipped.contains(&hunk.id)).collect();
            let mut line = format!("  {}: {}", file.place.name, counted(hunks.len(), "change"));
            if hunks.iter().any(|hunk| hunk.is_unsure) {
                line += ", may be yours";
            }
            match file.warnings().len() {
                _ if hunks.is_empty() => {}
                0 => plain.push(line),
                count => marked.push(styled(WARNING, &format!("{line}, {}", counted(count, "warning")))),
            }
            ids.extend(hunks.into_iter().map(|hunk| hunk.id.clone()));
        }
        // The top of a long list scrolls away, so those with warnings come last.
        let lines = [plain, marked].concat();
        console.print(&lines.join("\n"));
        let question = format!("Keep {} in {}?", counted(ids.len(), "change"), counted(lines.len(), "file"));
        Ok(console.confirm(&question)?.then_some(ids))
    }

    /// The switch, for when no proposal waits.
    pub fn review_afterwards(&self, console: &mut Console) -> Result<(), Stop> {
        if console.confirm("Let writes in this project land at once, and review them afterwards?")? {
            explain_failure(console, self.runtime.block_on(self.changes.review_afterwards()));
        }
        Ok(())
    }

    fn keep(&self, console: &mut Console, ids: Vec<String>) {
        let asked = ids.len();
        match explain_failure(console, self.runtime.block_on(self.changes.keep(ids))) {
            Some(kept) if kept == asked => console.print(&styled(ADDED, "Kept.")),
            Some(kept) => {
                console.print(&styled(WARNING, &format!("Kept {kept} of {asked}. The rest has changed since.")))
            }
            None => {}
        }
    }

    fn undo(&self, console: &mut Console, ids: Vec<String>) {
        match self.runtime.block_on(self.changes.undo(ids)) {
            outcome if outcome.status == Status::Written => console.print(&styled(REMOVED, "Undone.")),
            outcome => console.print(&styled(WARNING, &outcome.message)),
        }
    }

    fn comment(&self, console: &mut Console, file: &UnreadFile, hunk: &UnreadHunk) -> Result<(), Stop> {
        let typed = read_line(console, "Comment (Enter sends it, Esc cancels):")?;
        if let Some(words) = typed.filter(|words| !words.trim().is_empty()) {
            // It stays on the screen even if it can't be sent.
            console.print(&styled(INFO, &format!("Your comment: {words}")));
            explain_failure(
                console,
                self.runtime.block_on(self.changes.comment(file.place.path.clone(), hunk.line, words)),
            );
        }
        Ok(())
    }
}

fn explain_failure<T>(console: &mut Console, result: Result<T, Refusal>) -> Option<T> {
    result.inspect_err(|refusal| console.print(&styled(WARNING, &refusal.cause))).ok()
}

/// The file's text as it would be without this hunk.
fn without(hunk: &UnreadHunk, now: &str) -> String {
    let mut lines = text::lines_with_ends(now);
    let above: String = lines.by_ref().take(hunk.line - 1).collect();
    above + &hunk.old_text + &lines.skip(text::line_count(&hunk.new_text)).collect::<String>()
}

/// All that the person should know beside the hunk's diff.
fn remarks(file: &UnreadFile, hunk: &UnreadHunk) -> Vec<Remark> {
    let mut remarks = Vec::new();
    let mut add = |style, text: String, line| remarks.push(Remark { style, text, line });
    if hunk.is_unsure {
        add(WARNING, "This may be yours.".to_owned(), None);
    }
    for warning in file.warnings() {
        add(WARNING, format!("Warning: {}", warning.message), warning.line);
    }
    for sentence in hunk.description.iter().chain(&file.obstacle) {
        add(INFO, sentence.clone(), None);
    }
    remarks
}
