//! Reads the lines that open one file's part of a diff, and makes a step of them and the file's hunks.

use super::names::{self, Label};
use crate::outcome::Refusal;
use crate::patch::lines::Line;
use crate::patch::miss::{cut_off, quoted, unreadable};
use crate::patch::prose::binary_change;
use crate::proposal::patch::{BlobIds, FilePatch, HunkLine, UnifiedHunk};
use crate::proposal::{Intent, Step};
use crate::text::LineEnd;

const GIT_HEADER: &str = "diff --git ";
const FILE_TYPE_BITS: u32 = 0o170_000;
const LINK: u32 = 0o120_000;
const SUBMODULE: u32 = 0o160_000;
/// How git's SHA-1 and SHA-256 ids of an empty file start.
const EMPTY_FILE_IDS: [&str; 2] = ["e69de29", "473a0f4"];

#[derive(Default)]
pub struct FileHeader {
    /// Its first line in the patch, from 0.
    start: usize,
    pub git_names: Option<(String, String)>,
    /// The `---` and `+++` lines. If there are none, neither label has a name.
    old: Label,
    new: Label,
    /// The names of a rename or a copy, which have no prefix.
    from: Option<String>,
    to: Option<String>,
    is_copy: bool,
    is_rename: bool,
    pub is_new: bool,
    is_deleted: bool,
    is_binary: bool,
    /// The mode that the file has, and the one that it is given.
    old_mode: Option<u32>,
    new_mode: Option<u32>,
    pub ids: BlobIds,
    /// A `similarity index` under 100% says that the text changes too.
    is_partly_similar: bool,
}

/// Whether a file's header is the first of these lines.
pub fn starts_here(lines: &[&str]) -> bool {
    match lines {
        [first, ..] if first.starts_with(GIT_HEADER) => true,
        // Two such lines may also be a removed and an added line, but those would have context after them.
        [old, new, rest @ ..] => {
            let is_new_file = old.starts_with("--- /dev/null");
            let starts_hunk = |next: &&str| next.starts_with('@') || (is_new_file && next.starts_with('+'));
            old.starts_with("--- ") && new.starts_with("+++ ") && rest.first().is_none_or(starts_hunk)
        }
        _ => false,
    }
}

impl FileHeader {
    /// Reads the header at `at`, and moves past it.
    pub fn read(lines: &[&str], at: &mut usize) -> Result<Self, Refusal> {
        let text = |index: usize| lines.get(index).map(|line| Line::new(line).text);
        let bad_line =
            |index| unreadable(index, "has a name or a mode that can't be read", "Send it as git diff prints it.");
        let mut header = Self { start: *at, ..Self::default() };
        if let Some(pair) = text(*at).and_then(|line| line.strip_prefix(GIT_HEADER)) {
            header.git_names = names::git_pair(pair);
            *at += 1;
            while let Some(line) = text(*at)
                && header.read_git_line(line).ok_or_else(|| bad_line(*at))?
            {
                *at += 1;
            }
        }
        if let Some(old) = text(*at).and_then(|line| line.strip_prefix("--- ")) {
            let Some(new) = text(*at + 1).and_then(|line| line.strip_prefix("+++ ")) else {
                return Err(cut_off(&format!("line {} has no +++ line after it", *at + 1)));
            };
            header.old = Label::read(old).ok_or_else(|| bad_line(*at))?;
            header.new = Label::read(new).ok_or_else(|| bad_line(*at + 1))?;
            header.is_new |= header.old.name.is_none();
            header.is_deleted |= header.new.name.is_none();
            *at += 2;
        }
        Ok(header)
    }

    pub fn has_doubtful_prefix(&self) -> bool {
        let labels = self.old.name.as_ref().zip(self.new.name.as_ref());
        let names = labels.or(self.git_names.as_ref().map(|(old, new)| (old, new)));
        names.is_some_and(|(old, new)| old == new && names::without_prefix(old) != old)
    }

    /// Whether the line is one of git's extended headers. `None` if it is one, but broken.
    fn read_git_line(&mut self, line: &str) -> Option<bool> {
        let after = |prefixes: &[&str]| prefixes.iter().find_map(|prefix| line.strip_prefix(prefix));
        self.is_copy |= after(&["copy from ", "copy to "]).is_some();
        self.is_rename |= after(&["rename from ", "rename to "]).is_some();
        if let Some(mode) = after(&["old mode ", "deleted file mode "]) {
            self.old_mode = Some(read_mode(mode)?);
            self.is_deleted |= line.starts_with("deleted");
        } else if let Some(mode) = after(&["new mode ", "new file mode "]) {
            self.new_mode = Some(read_mode(mode)?);
            self.is_new |= line.starts_with("new file");
        } else if let Some(name) = after(&["rename from ", "copy from "]) {
            self.from = Some(names::whole_name(name)?);
        } else if let Some(name) = after(&["rename to ", "copy to "]) {
            self.to = Some(names::whole_name(name)?);
        } else if let Some(index) = after(&["index "]) {
            let (ids, mode) = index.split_once(' ').unwrap_or((index, ""));
            let (old_id, new_id) = ids.split_once("..").unwrap_or((ids, ""));
            self.ids = BlobIds { old: Some(old_id.to_owned()), new: Some(new_id.to_owned()) };
            self.old_mode = read_mode(mode).or(self.old_mode);
        } else if let Some(share) = after(&["similarity index ", "dissimilarity index "]) {
            self.is_partly_similar = share.trim() != "100%";
        } else if after(&["Binary files ", "GIT binary patch"]).is_some() {
            self.is_binary = true;
        } else {
            return Some(false);
        }
        Some(true)
    }

    /// The file's name, for messages.
    pub fn shown_name(&self) -> String {
        self.paths().map_or_else(|| "a file".to_owned(), |(path, _)| quoted(path))
    }

    /// The file that the hunks apply to, and its new name if it is renamed or copied.
    fn paths(&self) -> Option<(&str, Option<&str>)> {
        if let (Some(from), Some(to)) = (&self.from, &self.to) {
            return Some((from, Some(to)));
        }
        let (old, new) = (self.old.name.as_deref(), self.new.name.as_deref());
        if let (Some(old), Some(new)) = (old, new) {
            return Some(names::resolve(old, new));
        }
        // Beside /dev/null, only the `diff --git` line shows whether `b/` is a prefix or a folder.
        if let Some(path) = self.git_names.as_ref().and_then(|(old, new)| names::same_file(old, new)) {
            return Some((path, None));
        }
        if let Some(name) = old.or(new) {
            return Some((names::without_prefix(name), None));
        }
        self.git_names.as_ref().map(|(old, new)| names::resolve(old, new))
    }

    pub fn into_step(mut self, hunks: Vec<UnifiedHunk>) -> Result<Step, Refusal> {
        let has_old_lines = hunks.iter().flat_map(|hunk| &hunk.lines).any(HunkLine::is_old);
        let has_new_lines = hunks.iter().flat_map(|hunk| &hunk.lines).any(HunkLine::is_new);
        let is_whole_file = matches!(&hunks[..], [hunk] if hunk.line_hint.is_some_and(|line| line <= 1));
        self.is_new |= self.old.is_dated_1970 && !self.new.is_dated_1970 && is_whole_file && !has_old_lines;
        self.is_deleted |= self.new.is_dated_1970 && !self.old.is_dated_1970 && is_whole_file && !has_new_lines;
        let Some((path, new_path)) = self.paths() else {
            return Err(unreadable(self.start, "names no file", "Send it as git diff prints it."));
        };
        if [self.old_mode, self.new_mode].iter().flatten().any(|mode| mode & FILE_TYPE_BITS == SUBMODULE) {
            let problem = format!("changes the submodule {}, which is not a file", quoted(path));
            return Err(unreadable(self.start, &problem, "Leave it out, as git diff --ignore-submodules does."));
        }
        if self.is_binary && !self.is_deleted {
            return Err(binary_change(&quoted(path)));
        }
        if hunks.is_empty() && !self.is_whole_without_hunks() {
            return Err(cut_off(&format!("the part for {} has no hunk", quoted(path))));
        }
        if (self.is_new && has_old_lines) || (self.is_deleted && has_new_lines) || self.has_contradictory_lines() {
            let problem = format!("starts a part for {} that contradicts itself", quoted(path));
            let advice = "A file is either new, deleted, renamed or copied, and has the same names in each line. A new \
                file has only + lines, and a deleted one only - lines.";
            return Err(unreadable(self.start, &problem, advice));
        }

        let is_link = self.new_mode.or(self.old_mode).is_some_and(|mode| mode & FILE_TYPE_BITS == LINK);
        let is_executable = self.new_mode.map(|mode| mode & 0o100 != 0);
        let executable = is_executable.filter(|&is_executable| is_executable || !(self.is_new || is_link));
        let (path, new_path) = (path.to_owned(), new_path.map(str::to_owned));
        let (path, copy_from, move_to) = match new_path {
            Some(new_path) if self.is_copy => (new_path, Some(path), None),
            Some(new_path) if new_path != path && !self.is_new && !self.is_deleted => (path, None, Some(new_path)),
            _ => (path, None, None),
        };
        let text = if self.is_new {
            let lines = hunks.iter().flat_map(|hunk| &hunk.lines);
            Some(FilePatch::Add(lines.flat_map(|line| [&*line.text, line.end.map_or("", LineEnd::as_str)]).collect()))
        } else if !hunks.is_empty() || (self.is_deleted && is_empty_file(&self.ids.old)) {
            // A patch that deletes an empty file has no hunk, but must not take a file that has been filled since.
            Some(FilePatch::Unified(hunks, self.ids))
        } else {
            None
        };
        let (intent, delete, must_be_new) = (text.map(Intent::Patch), self.is_deleted, self.is_new);
        Ok(Step { path, encoding: None, intent, delete, move_to, copy_from, executable, must_be_new, is_link })
    }

    fn has_contradictory_lines(&self) -> bool {
        let operations = [self.is_new, self.is_deleted, self.is_copy, self.is_rename];
        let changes_type = self.old_mode.zip(self.new_mode).is_some_and(|(old, new)| (old ^ new) & FILE_TYPE_BITS != 0);
        // Where the two names of a `diff --git` line differ, a space in one may have been taken for the gap.
        let is_clear = |(old, new): &&(String, String)| names::same_file(old, new).is_some();
        let git_names = self.git_names.as_ref().filter(is_clear).map(|(old, new)| (old, new));
        let differs = |label: &Label, name: &str| label.name.as_ref().is_some_and(|label| !names::agree(label, name));
        let stated_names = self.from.as_ref().zip(self.to.as_ref()).or(git_names);
        operations.into_iter().filter(|&is_it| is_it).count() > 1
            || self.from.is_some() != self.to.is_some()
            || changes_type
            || stated_names.is_some_and(|(from, to)| differs(&self.old, from) || differs(&self.new, to))
    }

    fn is_whole_without_hunks(&self) -> bool {
        if self.is_deleted {
            return true;
        }
        if self.is_new {
            return is_empty_file(&self.ids.new) || (self.ids.new.is_none() && self.new_mode.is_some());
        }
        let promises_text = self.ids.new.is_some() || self.is_partly_similar || self.new.name.is_some();
        !promises_text && (self.to.is_some() || self.new_mode.is_some())
    }
}

fn read_mode(text: &str) -> Option<u32> {
    let digits = text.trim();
    if digits.len() == 6 { u32::from_str_radix(digits, 8).ok() } else { None }
}

fn is_empty_file(id: &Option<String>) -> bool {
    id.as_ref().is_some_and(|id| EMPTY_FILE_IDS.iter().any(|empty| id.starts_with(empty)))
}
