//! The diff that the editor is asked to open: a private file that lasts as long as its review.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::habits::Habits;
use crate::host::Host;
use crate::outcome::Note;
use crate::review::Review;
use crate::text::{self, printable};

pub struct DiffFile(PathBuf);

impl DiffFile {
    /// `folder` is the workspace folder that the review belongs to.
    pub fn create(host: &Host, review: &Review, habits: Habits, folder: Option<&Path>) -> io::Result<Self> {
        let presence = host.presence().map_err(io::Error::other)?;
        let (extension, content) = match folder.filter(|_| habits == Habits::Eglot) {
            Some(folder) => ("review", for_emacs(&render(review, habits), folder)),
            None => ("diff", render(review, habits)),
        };
        let file = Self(host.places.run.join(format!("{}.{}.{extension}", presence.id, review.id)));
        fs::write(&file.0, content)?;
        #[cfg(unix)]
        fs::set_permissions(&file.0, std::os::unix::fs::PermissionsExt::from_mode(0o400))?;
        Ok(file)
    }

    pub fn path(&self) -> &Path {
        &self.0
    }
}

impl Drop for DiffFile {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.0);
    }
}

/// The review that a path is, or once was, the diff of.
pub fn review_id<'a>(host: &Host, path: &'a Path) -> Option<&'a str> {
    let (process, id) = path.file_stem()?.to_str()?.split_once('.')?;
    (process == host.presence().ok()?.id).then_some(id)
}

/// "+3 -1, 2 warnings"
pub fn size(review: &Review) -> String {
    let warnings = match review.warnings.len() {
        0 => String::new(),
        1 => ", 1 warning".to_owned(),
        count => format!(", {count} warnings"),
    };
    format!("+{} -{}{warnings}", review.lines_added(), review.lines_removed())
}

fn render(review: &Review, habits: Habits) -> String {
    // Vim obeys a modeline in the first and last five lines, so there those hold nothing of the agent's.
    let padding = if habits == Habits::Other { "#\n#\n#\n" } else { "" };
    let mut page = format!(
        "# writegate review {}. Nothing is written until you accept.\n\
         # Accept or reject with {}. Edits to this diff don't count.\n{padding}",
        review.id,
        habits.code_actions()
    );
    let mut heading = vec![format!("{} ({})", review.title(), size(review))];
    heading.extend(review.warnings.iter().map(|warning| remark("WARNING", warning)));
    heading.extend(review.form_change.iter().map(|change| format!("Also changes: {change}")));
    heading.extend(review.cleanups.iter().map(|cleanup| remark("Cleaned up", cleanup)));
    for line in heading {
        let _ = writeln!(page, "# {}", printable(&line));
    }
    let sections = text::sections(&review.base, &review.proposed, &review.hunks, 3);
    for line in text::unified(&printable(&review.name), &sections).split_terminator('\n') {
        page.extend([printable(line).as_str(), "\n"]);
    }
    page + "\n" + padding + "# End of the proposal.\n"
}

fn remark<Code>(label: &str, note: &Note<Code>) -> String {
    let line = note.line.map(|line| format!(", line {line}")).unwrap_or_default();
    format!("{label}{line}: {}", note.message)
}

/// The first line puts the buffer in the workspace's project, so that Eglot offers our actions in it. Emacs looks for
/// more variables only after the last form feed, which keeps it from the agent's text.
fn for_emacs(page: &str, folder: &Path) -> String {
    let escaped = |c: char| match c {
        '"' | '\\' | '*' | ';' | '\n' => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    let directory: String = folder.to_string_lossy().chars().map(escaped).collect();
    format!("# -*- mode: diff; coding: utf-8; default-directory: \"{directory}/\" -*-\n{page}\x0c\n")
}
