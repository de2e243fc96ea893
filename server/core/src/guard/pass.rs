//! The guard's checks, in order.

use std::cell::OnceCell;
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use cap_std::fs::Dir;
use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text::printable;

use super::Guard;
use super::aliases::Aliases;
use super::built_in::{BuiltIn, Listing, OwnFile};
use super::checked_path::{CheckedPath, Scope, Target};
use super::checkouts::{CheckoutSettings, Checkouts};
use super::disk::{Disk, DiskKind, PathCache};
use super::git_ignore::{GitIgnore, is_excludes_file};
use super::ignore_files::{Forbidden, IgnoreFiles};
use super::link_targets::ListedLinks;
use super::lists::{self, Level};
use super::look_alike::LookAlikes;
use super::refusals::{not_a_file, outside, protected, through_a_file};
use super::resolve::{Spellings, is_foreign_share, real_path_on, resolve, resolve_entry};
use crate::config::Config;

/// One look at many paths. It reads each ignore file and folder once, so make a new one to see later changes.
pub struct Pass<'a> {
    scope: &'a Scope,
    config: &'a Config,
    home: &'a Path,
    built_in: &'a BuiltIn,
    /// The real paths of the workspace's folders, and after them those of `fs_allowed_roots`.
    roots: Vec<PathBuf>,
    linked_config: Option<OwnFile>,
    disk: Disk,
    aliases: Aliases,
    ignore_files: IgnoreFiles<'a>,
    checkouts: Checkouts<'a>,
    /// Those that hold the workspace's folders.
    workspace_checkouts: OnceCell<Vec<Rc<CheckoutSettings>>>,
    git_ignore: GitIgnore,
    look_alikes: LookAlikes,
    listed_links: OnceCell<ListedLinks>,
    handles: PathCache<Arc<Dir>>,
}

impl Guard {
    pub fn pass<'a>(&'a self, scope: &'a Scope, config: &'a Config) -> Pass<'a> {
        let Self { places, built_in, history } = self;
        let disk = Disk::default();
        let roots =
            scope.folders.iter().chain(&config.fs_allowed_roots).map(|root| real_path_on(root, &disk)).collect();
        let linked_config =
            places.config_file.is_symlink().then(|| OwnFile::new(real_path_on(&places.config_file, &disk)));
        Pass {
            scope,
            config,
            home: &places.home,
            built_in: built_in.get_or_init(|| BuiltIn::new(places)),
            roots,
            linked_config,
            disk,
            aliases: Aliases::default(),
            ignore_files: IgnoreFiles::new(&places.home, history),
            checkouts: Checkouts::new(&places.home),
            workspace_checkouts: OnceCell::new(),
            git_ignore: GitIgnore::default(),
            look_alikes: LookAlikes::default(),
            listed_links: OnceCell::new(),
            handles: PathCache::default(),
        }
    }
}

impl Pass<'_> {
    /// A file whose text is to be read or written. Every link is followed.
    pub fn check(&self, requested: &Path) -> Result<CheckedPath, Refusal> {
        let path = self.admit(requested, resolve)?;
        let Target { name, real, .. } = path.target();
        match path.kind {
            DiskKind::File | DiskKind::Absent => {}
            DiskKind::BelowFile => return Err(through_a_file(name)),
            DiskKind::Folder | DiskKind::Link | DiskKind::Special => return Err(not_a_file(name)),
        }
        if lists::is_office_file(real) {
            let cause = format!("{name} is named like a Word, Excel or PowerPoint file, which text would corrupt.");
            return Err(Refusal::new(Reason::NotText, cause, "Use a text format, such as .md or .csv."));
        }
        Ok(path)
    }

    /// The entry itself, to be deleted or moved: a file, a link, a folder, or nothing yet.
    pub fn check_entry(&self, requested: &Path) -> Result<CheckedPath, Refusal> {
        let path = self.admit(requested, resolve_entry)?;
        let Target { name, real, .. } = path.target();
        if path.kind == DiskKind::Special {
            return Err(not_a_file(name));
        }
        if self.roots.iter().any(|root| root == real) {
            let cause = format!("{name} is a workspace folder or an allowed root, which can't be changed as a whole.");
            return Err(Refusal::new(Reason::NotAFile, cause, "Name a file or folder inside it."));
        }
        Ok(path)
    }

    /// From now on, a link at this real path is not followed. A set that removes it may put a folder in its place.
    pub(crate) fn stop_at_link(&self, real: &Path) {
        self.disk.stop_at_link(real);
    }

    /// Why a person must see every write to this file, if that is so. It completes "The file …".
    pub fn sensitivity(&self, path: &CheckedPath) -> Option<String> {
        if let Some(listing) = &path.sensitive {
            return Some(format!("is sensitive by writegate's built-in rule {}", listing.rule));
        }
        let Target { real, root, .. } = path.target();
        let find_links = || {
            let configs = self.workspace_checkouts().iter().map(|checkout| &checkout.config);
            let hooks_folders: Vec<_> = configs.flat_map(|config| config.hooks_folders.clone()).collect();
            ListedLinks::find(self.home, self.workspace_folders(), &hooks_folders, &self.disk)
        };
        if let Some(link) = self.listed_links.get_or_init(find_links).leading_to(real) {
            return Some(format!("is sensitive, as {} links to it", printable(&link.to_string_lossy())));
        }
        if self.checkouts_for(real, root).any(|it| is_excludes_file(real, &it, &self.disk)) {
            return Some("is sensitive, as git takes the patterns to ignore from it".to_owned());
        }
        None
    }

    /// Also true if git's files can't be read.
    pub fn is_git_ignored(&self, path: &CheckedPath) -> bool {
        let Target { real, root, .. } = path.target();
        let is_folder = path.kind == DiskKind::Folder;
        let ignores_all = |it: &CheckoutSettings| {
            self.git_ignore.is_ignored(&it.top.join("any-name"), true, it, &self.disk).unwrap_or(false)
        };
        let checkouts = self.checkouts.with_rules_for(real, root, ignores_all, &self.disk);
        checkouts.iter().any(|it| self.git_ignore.is_ignored(real, is_folder, it, &self.disk).unwrap_or(true))
    }

    /// The entries that a person could not tell from this new path, or from a new folder on the way to it.
    pub(crate) fn look_alikes(&self, path: &CheckedPath) -> Vec<PathBuf> {
        self.look_alikes.of(&path.target.real, &self.disk)
    }

    /// For a look at a whole tree, which can't afford to check each path. False if git's files can't be read.
    pub(crate) fn git_ignores(&self, real: &Path, is_folder: bool, root: &Path) -> bool {
        let ignores = |checkout, path, is_folder| self.git_ignore.is_ignored(path, is_folder, checkout, &self.disk);
        let around = self.checkouts.around(real.parent().unwrap_or(real), root, &self.disk);
        let (Some(innermost), own) = (around.first(), self.checkouts.at(root, &self.disk)) else { return false };
        // A checkout that ignores the whole workspace, as one of dotfiles may, has no say in it.
        let has_no_say = !innermost.top.starts_with(root) && ignores(innermost, root, true).unwrap_or(false);
        ignores(if has_no_say { &own } else { innermost }, real, is_folder).unwrap_or(false)
    }

    /// Whether an ignore file forbids this very path, or can't be read. A protected path may be forbidden too.
    pub(crate) fn is_forbidden(&self, real: &Path) -> bool {
        let checked = self.ignore_files.check(&[real.to_owned()], self.disk.is_folder(real), &self.roots, &self.disk);
        !matches!(checked, Ok(()) | Err(Forbidden::LinkTarget { .. }))
    }

    /// The checks that hold whatever is at the path: it is inside a root, and no spelling of it is forbidden.
    fn admit(
        &self,
        requested: &Path,
        follow: fn(&Path, &Disk) -> io::Result<Spellings>,
    ) -> Result<CheckedPath, Refusal> {
        let shown = || printable(&requested.strip_prefix(&self.scope.base).unwrap_or(requested).to_string_lossy());
        let failed = |error: io::Error| match error.kind() {
            io::ErrorKind::NotADirectory => through_a_file(&shown()),
            _ => Refusal::io(format!("check {}", shown()), error),
        };
        if is_foreign_share(requested, self.roots.iter()) {
            return Err(outside(&shown(), self.scope, false));
        }
        let mut spellings = follow(requested, &self.disk).map_err(failed)?;
        let real = spellings[0].clone();
        let Some(root) = self.root_holding(&real) else {
            let is_protected = self.listing(&spellings).is_some_and(|listing| listing.level == Level::Protected);
            return Err(outside(&shown(), self.scope, !is_protected));
        };

        let listed_names = || lists::entries().flat_map(|entry| entry.split('/')).map(str::to_owned);
        let ruled_names = |folder: &Path| listed_names().chain(self.ignore_files.names(folder, &self.disk)).collect();
        for alias in self.aliases.of(&real, &self.disk, ruled_names).map_err(failed)? {
            spellings.extend(follow(&alias, &self.disk).unwrap_or_else(|_| vec![alias]));
        }
        let listing = self.listing(&spellings);
        if let Some(listing) = &listing
            && listing.level == Level::Protected
        {
            return Err(protected(format!("{} is protected by writegate's built-in rule {}.", shown(), listing.rule)));
        }
        let kind = self.disk.kind(&real).map_err(failed)?;
        let is_folder = kind == DiskKind::Folder;
        if let Err(forbidden) = self.ignore_files.check(&spellings, is_folder, &self.roots, &self.disk) {
            return Err(self.word_forbidden(&shown(), forbidden));
        }
        if let Some(reason) = self.checkouts_for(&real, root).find_map(|it| it.protected.reason_for(&spellings)) {
            return Err(protected(format!("{} is protected, as {reason}.", shown())));
        }

        let (handle, relative) = self.open_root(root, &real).map_err(failed)?;
        let target = self.target(real, root);
        Ok(CheckedPath { target, root: handle, relative, sensitive: listing, kind })
    }

    fn workspace_folders(&self) -> &[PathBuf] {
        &self.roots[..self.scope.folders.len()]
    }

    fn workspace_checkouts(&self) -> &[Rc<CheckoutSettings>] {
        let around = |folder: &PathBuf| self.checkouts.around(folder, folder, &self.disk);
        self.workspace_checkouts.get_or_init(|| self.workspace_folders().iter().flat_map(around).collect())
    }

    /// The checkouts whose config may name the path: those around it, and those of the workspace.
    fn checkouts_for(&self, real: &Path, root: &Path) -> impl Iterator<Item = Rc<CheckoutSettings>> {
        let around = self.checkouts.around(real.parent().unwrap_or(real), root, &self.disk);
        around.into_iter().chain(self.workspace_checkouts().iter().cloned())
    }

    /// The outermost workspace folder that holds the path, or else the first allowed root that does.
    fn root_holding(&self, real: &Path) -> Option<&PathBuf> {
        let holding = self.workspace_folders().iter().filter(|folder| real.starts_with(folder));
        let outermost = holding.min_by_key(|folder| folder.as_os_str().len());
        outermost.or_else(|| self.roots.iter().find(|root| real.starts_with(root)))
    }

    fn listing(&self, spellings: &[PathBuf]) -> Option<Listing> {
        self.built_in.strictest(spellings, self.linked_config.as_ref(), &self.disk)
    }

    /// A handle on the root, and the names from there to the file. An allowed root need not exist yet, so the
    /// handle may be on a folder above it.
    fn open_root(&self, root: &Path, real: &Path) -> io::Result<(Arc<Dir>, PathBuf)> {
        let existing = root.ancestors().find(|folder| *folder != real && self.disk.is_folder(folder)).unwrap_or(root);
        let open = || Dir::open_ambient_dir(existing, cap_std::ambient_authority()).map(Arc::new);
        let relative = real.strip_prefix(existing).map_err(io::Error::other)?;
        Ok((self.handles.get_or_load(existing, open)?, relative.to_owned()))
    }

    fn target(&self, real: PathBuf, root: &Path) -> Target {
        let folders = self.workspace_folders();
        let in_workspace: Vec<_> = folders.iter().filter_map(|folder| real.strip_prefix(folder).ok()).collect();
        let name = match in_workspace[..] {
            [relative] if folders.len() == 1 && relative.file_name().is_some() => relative,
            _ => &real,
        };
        // An exception starts at each checkout too, so that neither a sub-folder nor a worktree sheds it.
        let tops = real.ancestors().skip(1).filter(|top| self.disk.is_git_checkout(top));
        let tops = tops.filter(|top| !self.checkouts.holds_home(top, &self.disk));
        let mut in_projects = in_workspace.clone();
        in_projects.extend(tops.filter_map(|top| real.strip_prefix(top).ok()));
        let exception = self.config.auto_approve.exception(&real, &in_projects).cloned();
        Target {
            name: printable(&name.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")),
            rule: self.config.auto_approve.rule(&real, &in_workspace).filter(|_| exception.is_none()).cloned(),
            exception,
            root: root.to_owned(),
            is_outside_workspace: in_workspace.is_empty(),
            real,
        }
    }

    fn word_forbidden(&self, shown: &str, forbidden: Forbidden) -> Refusal {
        let name = |file: &Path| match self.workspace_folders() {
            [workspace] => printable(&file.strip_prefix(workspace).unwrap_or(file).to_string_lossy()),
            _ => printable(&file.to_string_lossy()),
        };
        match forbidden {
            Forbidden::Matched { file, line, pattern } => {
                let cause = format!("{shown} is blocked by {} line {line} ({}).", name(&file), printable(&pattern));
                Refusal::new(Reason::Ignored, cause, "Choose another path, or ask the user to change the rule.")
            }
            Forbidden::MatchedBeforeWrite { file, target, pattern } => {
                let (file, target, pattern) = (name(&file), name(&target), printable(&pattern));
                let cause = format!(
                    "{shown} is blocked by {file} ({pattern}), which takes its rules from {target}. A write to {target} \
                     lifted that rule with no review, so it still holds."
                );
                let advice =
                    format!("Choose another path, or ask the user to check {target} and then make {file} again.");
                Refusal::new(Reason::Ignored, cause, advice)
            }
            Forbidden::LinkTarget { file } => {
                let cause = format!("{shown} is protected: {} is a link to it.", name(&file));
                Refusal::new(Reason::Protected, cause, "The user must change it by hand.")
            }
            Forbidden::Unreadable { file, error } => {
                Refusal::io(format!("read {}, so {shown} can't be checked", name(&file)), error)
            }
        }
    }
}
