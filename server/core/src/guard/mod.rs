//! A path in, a [`CheckedPath`] or a refusal out. Every tool and every way in passes here, before the file is
//! read and again before it is written.

mod aliases;
mod built_in;
mod checked_path;
mod checkouts;
mod decoration;
mod disk;
mod git_config;
mod git_files;
mod git_ignore;
mod git_pattern;
mod ignore_files;
mod ignore_rules;
mod link_targets;
pub mod lists;
mod look_alike;
mod pass;
mod refusals;
mod resolve;
mod short_name;
mod spelling;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use built_in::BuiltIn;
pub use checked_path::{CheckedPath, Scope, Target};
pub(crate) use disk::LONGEST_TICK;
pub(crate) use git_ignore::is_gitignore;
pub use git_ignore::may_uncover_files;
pub use ignore_files::{History, UnseenWrite};
pub use pass::Pass;
pub(crate) use refusals::{not_a_file, through_a_file};
pub(crate) use resolve::is_foreign_share;
pub use resolve::{nest, overlap, real_path};
use writegate_text::outcome::Refusal;

use crate::places::Places;

pub struct Guard {
    places: Places,
    built_in: OnceLock<BuiltIn>,
    history: History,
}

impl Guard {
    pub fn new(places: Places, history: History) -> Self {
        Self { places, built_in: OnceLock::new(), history }
    }

    /// The absolute path that a caller's spelling asks for. Its `..` and links are not yet resolved.
    pub fn locate(&self, spelled: &str, scope: &Scope) -> Result<PathBuf, Refusal> {
        let locate_plain = |plain: &str| {
            let path = scope.base.join(spelling::parse(plain, &self.places.home, cfg!(windows))?);
            if path.is_absolute() { Ok(path) } else { Err(refusals::outside(plain, scope, false)) }
        };
        decoration::locate(spelled, &scope.base, locate_plain)
    }

    /// Like [`Self::locate`], for a path that may name a folder, and so may end in a slash.
    pub(crate) fn locate_entry(&self, spelled: &str, scope: &Scope) -> Result<PathBuf, Refusal> {
        match spelled.trim_end().trim_end_matches(['/', '\\']) {
            "" => self.locate(spelled, scope),
            trimmed => self.locate(trimmed, scope),
        }
    }

    /// For a path in a patch, where a quote, a `~`, a space or a tab is part of the name.
    pub fn locate_exactly(&self, name: &str, scope: &Scope) -> Result<PathBuf, Refusal> {
        let spelled = if name.starts_with('~') { format!("./{name}") } else { name.to_owned() };
        let spelled = if cfg!(windows) { spelled } else { spelled.replace('\t', "_") };
        let parsed = spelling::parse(&spelled, &self.places.home, cfg!(windows))?;
        let path = if cfg!(windows) { scope.base.join(parsed) } else { scope.base.join(name) };
        if path.is_absolute() { Ok(path) } else { Err(refusals::outside(name, scope, false)) }
    }
}

/// Programs are started in `/` or the home folder when nobody chose a folder. A folder above home is no better.
pub fn is_no_workspace(folder: &Path, places: &Places) -> bool {
    let folder = real_path(folder);
    folder.parent().is_none() || real_path(&places.home).starts_with(&folder)
}
