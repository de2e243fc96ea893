//! A path in, a [`CheckedPath`] or a refusal out. Every tool and every way in passes here, before the file is
//! read and again before it is written.

mod aliases;
mod git_pattern;
mod ignore_files;
mod link_targets;
pub mod lists;
mod resolve;
mod rules;
mod spelling;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};

use crate::config::{Config, Grant};
use crate::outcome::{Reason, Refusal};
use crate::places::Places;
use crate::text::printable;
use ignore_files::IgnoreFiles;
use lists::Level;
use resolve::resolve;
pub use resolve::{is_foreign_share, overlap, real_path};
use rules::{Rule, Rules};

/// Where a caller stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope {
    /// Where a relative path starts.
    pub base: PathBuf,
    /// The workspace.
    pub folders: Vec<PathBuf>,
}

/// What the guard found out about a path that may be written.
#[derive(Clone, Debug)]
pub struct Target {
    /// Absolute, with no link in it.
    pub real: PathBuf,
    /// For messages: relative to the workspace if that has one folder and holds the file.
    pub name: String,
    /// The entry of `fs_allowed_roots` that lets it in, if it is outside the workspace.
    pub allowed_root: Option<PathBuf>,
    /// The line of `auto_approve` that covers it.
    pub grant: Option<Grant>,
}

/// A path that passed the guard, with a handle on its root. Only the guard can make one, and the store takes
/// nothing else:
///
/// ```compile_fail,E0308
/// writegate::store::read(std::path::Path::new("/etc/passwd"), 1024);
/// ```
/// ```compile_fail,E0451
/// fn forge(other: writegate::guard::CheckedPath) -> writegate::guard::CheckedPath {
///     writegate::guard::CheckedPath { relative: ".git/config".into(), ..other }
/// }
/// ```
#[derive(Debug)]
pub struct CheckedPath {
    target: Target,
    root: Dir,
    relative: PathBuf,
    sensitive: Option<Rule>,
}

impl CheckedPath {
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// The root's handle, and the plain names that lead from it to the file.
    pub(crate) fn handle(&self) -> (&Dir, &Path) {
        (&self.root, &self.relative)
    }
}

pub struct Guard {
    places: Places,
    rules: OnceLock<Rules>,
    ignore_files: IgnoreFiles,
}

impl Guard {
    pub fn new(places: Places) -> Self {
        Self { places, rules: OnceLock::new(), ignore_files: IgnoreFiles::default() }
    }

    fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::new(&self.places))
    }

    /// The absolute path that a caller's spelling asks for. Its `..` and links are not yet resolved.
    pub fn locate(&self, spelled: &str, scope: &Scope) -> Result<PathBuf, Refusal> {
        let path = scope.base.join(spelling::parse(spelled, &self.places.home, cfg!(windows))?);
        if path.is_absolute() { Ok(path) } else { Err(outside(spelled, scope, false)) }
    }

    pub fn check(&self, requested: &Path, scope: &Scope, config: &Config) -> Result<CheckedPath, Refusal> {
        let shown = requested.strip_prefix(&scope.base).unwrap_or(requested);
        let shown = printable(&shown.to_string_lossy());
        let failed = |error: std::io::Error| match error.kind() {
            std::io::ErrorKind::NotADirectory => Refusal::new(
                Reason::NotAFile,
                format!("{shown} leads through a file as if it were a folder."),
                "Choose another path.",
            ),
            _ => Refusal::io(format!("check {shown}"), error),
        };
        if is_foreign_share(requested, scope.folders.iter().chain(&config.fs_allowed_roots)) {
            return Err(outside(&shown, scope, false));
        }
        let mut spellings = resolve(requested).map_err(failed)?;
        let real = spellings[0].clone();

        let folders: Vec<_> = scope.folders.iter().map(|folder| real_path(folder)).collect();
        let holding: Vec<_> = folders.iter().filter(|folder| real.starts_with(folder)).collect();
        let allowed_root =
            || config.fs_allowed_roots.iter().map(|root| real_path(root)).find(|root| real.starts_with(root));
        let Some(root) = holding.first().map(|&folder| folder.clone()).or_else(allowed_root) else {
            let is_protected = self.rules().strictest(&spellings).is_some_and(|rule| rule.level == Level::Protected);
            return Err(outside(&shown, scope, !is_protected));
        };

        let known_names = |folder: &Path| lists::names().chain(self.ignore_files.names(folder)).collect();
        for alias in aliases::of(&real, known_names).map_err(failed)? {
            spellings.extend(resolve(&alias).unwrap_or_else(|_| vec![alias]));
        }
        let rule = self.rules().strictest(&spellings);
        if let Some(rule) = rule.as_ref().filter(|rule| rule.level == Level::Protected) {
            let cause = format!("{shown} is protected by writegate's built-in rule {rule}.");
            return Err(Refusal::new(
                Reason::Protected,
                cause,
                "No setting allows this; the user must change it by hand.",
            ));
        }
        self.ignore_files.check(&shown, &spellings, &folders)?;

        let in_workspace: Vec<_> = holding.iter().filter_map(|folder| real.strip_prefix(folder).ok()).collect();
        let name = match in_workspace[..] {
            [relative] if folders.len() == 1 && relative.file_name().is_some() => relative,
            _ => &real,
        };
        let name = printable(&name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"));
        if std::fs::symlink_metadata(&real).is_ok_and(|metadata| !metadata.is_file()) {
            return Err(not_a_file(&name));
        }
        if lists::is_office_file(&real) {
            let cause = format!("{name} is named like a Word, Excel or PowerPoint file, which text would corrupt.");
            return Err(Refusal::new(Reason::NotText, cause, "Use a text format, such as .md or .csv."));
        }
        // An allowed root need not exist yet.
        let anchor = root.ancestors().find(|folder| *folder != real && folder.is_dir()).unwrap_or(&root);
        Ok(CheckedPath {
            root: Dir::open_ambient_dir(anchor, cap_std::ambient_authority()).map_err(failed)?,
            relative: real.components().skip(anchor.components().count()).collect(),
            sensitive: rule,
            target: Target {
                name,
                grant: config.auto_approve.grant(&real, &in_workspace).cloned(),
                allowed_root: holding.is_empty().then_some(root),
                real,
            },
        })
    }

    /// Why a person must see every write to this file, if that is so. It completes "The file …".
    pub fn sensitivity(&self, path: &CheckedPath, scope: &Scope) -> Option<String> {
        if let Some(rule) = &path.sensitive {
            return Some(format!("is sensitive by writegate's built-in rule {rule}"));
        }
        let link = link_targets::listed_link_to(&path.target.real, &self.places.home, &scope.folders)?;
        Some(format!("is sensitive, as {} links to it", printable(&link.to_string_lossy())))
    }
}

pub(crate) fn not_a_file(name: &str) -> Refusal {
    Refusal::new(
        Reason::NotAFile,
        format!("{name} is a folder, pipe or device, not a file."),
        "Give the path of a file.",
    )
}

fn outside(shown: &str, scope: &Scope, could_be_allowed: bool) -> Refusal {
    let folders: Vec<_> = scope.folders.iter().map(|folder| folder.to_string_lossy()).collect();
    let (cause, advice) = if folders.is_empty() {
        let cause = format!("{shown} is in no workspace: the caller has none, and no editor has that folder open.");
        (cause, "Give an absolute path in a folder that is open in an editor, or pass --workspace")
    } else {
        (format!("{shown} leads outside the workspace ({}).", folders.join(", ")), "Choose a path inside it")
    };
    let other_way = if could_be_allowed { ", or ask the user to add its folder to fs_allowed_roots" } else { "" };
    Refusal::new(Reason::OutsideWorkspace, cause, format!("{advice}{other_way}."))
}
