//! The settings of git's that decide what it ignores and what it runs.
//!
//! They are read here, because git may not be installed, and starting it would take longer than the write.

use std::path::{Path, PathBuf};
use std::{env, io};

use super::disk::{Disk, DiskKind};
use super::ignore_rules::read_plain_file;
use super::resolve::real_path_on;

/// Git's own limit.
const MAX_INCLUDE_DEPTH: usize = 10;
const MAX_INCLUDED_FILES: usize = 1000;

#[derive(Default)]
pub struct GitConfig {
    /// The files of patterns that hold for the whole checkout. One under an `includeIf` counts whatever the
    /// condition, which errs on the private side.
    pub excludes_files: Vec<PathBuf>,
    pub ignores_case: bool,
    /// Every value of `core.hooksPath`. One that is overridden here may still hold in another repository.
    pub hooks_folders: Vec<PathBuf>,
    /// Whether or not they exist.
    pub included_files: Vec<PathBuf>,
    /// The folder that all of the repository's worktrees share.
    pub common_folder: PathBuf,
    /// Where the repository is, if `.git` only leads there.
    pub repository_folders: Vec<PathBuf>,
    /// Whether one of the files could not be read.
    pub is_incomplete: bool,
}

impl GitConfig {
    pub fn read(checkout: &Path, home: &Path, disk: &Disk) -> Self {
        // An agent may have started us without the XDG variables, so the usual folder counts beside them.
        let mut user_folders = vec![home.join(".config/git")];
        user_folders.extend(path_variable("XDG_CONFIG_HOME").map(|folder| folder.join("git")));
        user_folders.dedup();

        let mut files = vec![path_variable("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into())];
        files.extend(user_folders.iter().map(|folder| folder.join("config")));
        files.push(home.join(".gitconfig"));
        files.extend(path_variable("GIT_CONFIG_GLOBAL"));

        let excludes_files = user_folders.iter().map(|folder| folder.join("ignore")).collect();
        let mut config = Self { excludes_files, ..Self::default() };
        match git_folders(checkout) {
            Ok([own, common]) => {
                files.extend([common.join("config"), own.join("config.worktree")]);
                if !disk.kind(&checkout.join(".git")).is_ok_and(|kind| kind == DiskKind::Folder || !kind.exists()) {
                    config.repository_folders = vec![own, common.clone()];
                }
                config.common_folder = common;
            }
            Err(_) => config.is_incomplete = true,
        }
        for file in files {
            config.add_file(&file, checkout, home, false, 0);
        }
        config
    }

    fn add_file(&mut self, file: &Path, checkout: &Path, home: &Path, is_conditional: bool, depth: usize) {
        let source = match read_if_present(file) {
            Ok(None) => return,
            Ok(Some(source)) if depth <= MAX_INCLUDE_DEPTH => source,
            _ => {
                self.is_incomplete = true;
                return;
            }
        };
        let folder = file.parent().unwrap_or(file);
        for (section, key, value) in settings(&source) {
            let path_from = |base: &Path| value.strip_prefix("~/").map_or(base.join(&value), |it| home.join(it));
            match (section.as_str(), key.as_str()) {
                ("core", "excludesfile") => {
                    if !is_conditional {
                        self.excludes_files.clear();
                    }
                    if !value.is_empty() {
                        self.excludes_files.push(path_from(checkout));
                    }
                }
                ("core", "ignorecase") if !is_conditional => {
                    self.ignores_case = !matches!(&*value.to_lowercase(), "false" | "no" | "off" | "0" | "");
                }
                ("core", "hookspath") if !value.is_empty() => {
                    self.hooks_folders.push(path_from(checkout));
                }
                (_, "path") if !value.is_empty() && (section == "include" || section.starts_with("includeif")) => {
                    let included = path_from(folder);
                    // Files that include each other twice over would otherwise take very long.
                    if self.included_files.len() == MAX_INCLUDED_FILES {
                        self.is_incomplete = true;
                        return;
                    }
                    self.included_files.push(included.clone());
                    self.add_file(&included, checkout, home, is_conditional || section != "include", depth + 1);
                }
                _ => {}
            }
        }
    }
}

/// The real path of the repository's main checkout, if this one is a linked worktree and the repository is not bare.
pub fn main_checkout(checkout: &Path, disk: &Disk) -> Option<PathBuf> {
    let [_, common] = git_folders(checkout).ok().filter(|[own, common]| own != common)?;
    let common = real_path_on(&common, disk);
    common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned)
}

/// The checkout's own folder in the repository, and the one that it shares with the other worktrees.
fn git_folders(checkout: &Path) -> io::Result<[PathBuf; 2]> {
    let dot_git = checkout.join(".git");
    // In a worktree or a submodule, `.git` is a file that names the folder.
    let text = if dot_git.is_file() { read_if_present(&dot_git)?.unwrap_or_default() } else { String::new() };
    let own = match text.strip_prefix("gitdir:") {
        Some(path) => checkout.join(path.trim()),
        None if text.is_empty() => dot_git,
        None => return Err(io::Error::other(".git names no folder")),
    };
    let common = read_if_present(&own.join("commondir"))?.map_or_else(|| own.clone(), |path| own.join(path.trim()));
    Ok([own, common])
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn read_if_present(file: &Path) -> io::Result<Option<String>> {
    match read_plain_file(file) {
        Ok(bytes) => Ok(Some(String::from_utf8_lossy(&bytes).into_owned())),
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        // The usual way to switch one of git's files off.
        Err(_) if file == Path::new("/dev/null") => Ok(None),
        Err(error) => Err(error),
    }
}

/// Each setting's section and key, in lower case, and its value.
fn settings(source: &str) -> Vec<(String, String, String)> {
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace("\\\n", "");
    let mut found = Vec::new();
    let mut section = String::new();
    for line in source.lines() {
        let mut line = line.trim();
        if let Some((header, rest)) =
            line.strip_prefix('[').and_then(|line| line.split_at_checked(header_length(line)?))
        {
            section = header.trim().to_lowercase();
            line = rest[1..].trim();
        }
        if line.starts_with(char::is_alphabetic) {
            let (key, value) = line.split_once('=').unwrap_or((line, "true"));
            found.push((section.clone(), key.trim().to_lowercase(), unquote(value)));
        }
    }
    found
}

/// Up to the closing bracket. A condition in quotes, such as `"gitdir:~/[ab]/"`, may hold one too.
fn header_length(line: &str) -> Option<usize> {
    let (mut is_quoted, mut is_escaped) = (false, false);
    line.find(|c| {
        is_quoted ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        c == ']' && !is_quoted
    })
}

fn unquote(raw: &str) -> String {
    let mut value = String::new();
    let mut is_quoted = false;
    let mut chars = raw.chars();
    while let Some(c) = chars.next() {
        match c {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => value.extend(chars.next()),
            _ => value.push(c),
        }
    }
    value.trim().to_owned()
}
