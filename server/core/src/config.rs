//! The user's own `config.toml`. No file in a workspace can allow anything.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use globset::{Glob, GlobBuilder, GlobMatcher, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use toml::Spanned;
use writegate_text::outcome::{Reason, Refusal};
use writegate_text::text;

use crate::places::{Places, canonicalize};

#[derive(Debug)]
pub struct Config {
    /// Absolute folders outside the workspace that may be written.
    pub fs_allowed_roots: Vec<PathBuf>,
    pub auto_approve: AutoApprove,
    pub max_file_size: u64,
    pub history_max_days: u32,
    pub history_max_size: u64,
    /// A command and its arguments, run when a review starts to wait. Empty for none.
    pub notify: Vec<String>,
    /// Whether an agent's own auto-accept mode acts as a grant.
    pub follow_agent_mode: bool,
}

/// A glob of `auto_approve`, as written.
#[derive(Clone, Debug, derive_more::Display)]
#[display("auto_approve {glob:?} (config.toml line {line})")]
pub struct Rule {
    pub glob: String,
    pub line: usize,
    is_absolute: bool,
    is_exception: bool,
}

#[derive(Debug)]
pub struct AutoApprove {
    pub rules: Vec<Rule>,
    /// One for each rule.
    globs: GlobSet,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    fs_allowed_roots: Vec<Spanned<String>>,
    auto_approve: Vec<Spanned<String>>,
    max_file_size: u64,
    history_max_days: u32,
    history_max_size: u64,
    notify: Vec<String>,
    follow_agent_mode: bool,
}

impl Default for File {
    fn default() -> Self {
        Self {
            fs_allowed_roots: Vec::new(),
            auto_approve: Vec::new(),
            max_file_size: 64 << 20,
            history_max_days: 30,
            history_max_size: 1 << 30,
            notify: Vec::new(),
            follow_agent_mode: false,
        }
    }
}

/// Reads the config afresh for every use, so that an edit holds at once, and parses it only when it has changed.
#[derive(Debug)]
pub struct ConfigSource {
    places: Places,
    last: Mutex<Option<(Vec<u8>, Arc<Config>)>>,
}

impl ConfigSource {
    pub fn new(places: Places) -> Self {
        Self { places, last: Mutex::default() }
    }

    pub fn load(&self) -> Result<Arc<Config>, Refusal> {
        let file = &self.places.config_file;
        let unusable = |problem: String| {
            let cause = format!("writegate's config {} can't be used: {}.", file.display(), problem.trim_end());
            Refusal::new(Reason::Io, cause, "Ask the user to correct it.")
        };
        let bytes = match fs::read(file) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            read => read.map_err(|error| unusable(error.to_string()))?,
        };
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, config)) = last.as_ref().filter(|(known, _)| *known == bytes) {
            return Ok(config.clone());
        }
        let config = Arc::new(Config::parse(&text::decode_lossy(&bytes, None), &self.places.home).map_err(unusable)?);
        *last = Some((bytes, config.clone()));
        Ok(config)
    }
}

impl Config {
    fn parse(source: &str, home: &Path) -> Result<Self, String> {
        let line = |offset| text::line_at(source, offset);
        let file: File = toml::from_str(source).map_err(|error| {
            format!("line {}: {}", line(error.span().map_or(0, |span| span.start)), error.message())
        })?;

        let root = |entry: &Spanned<String>| {
            let root = expand_home(entry.get_ref(), home);
            if root.has_root() {
                return Ok(root);
            }
            let line = line(entry.span().start);
            Err(format!("line {line}: {entry} in fs_allowed_roots must be absolute or start with ~"))
        };
        Ok(Self {
            fs_allowed_roots: file.fs_allowed_roots.iter().map(root).collect::<Result<_, _>>()?,
            auto_approve: AutoApprove::new(&file.auto_approve, source, home)?,
            max_file_size: file.max_file_size,
            history_max_days: file.history_max_days,
            history_max_size: file.history_max_size,
            notify: file.notify,
            follow_agent_mode: file.follow_agent_mode,
        })
    }

    /// The largest message on LSP or the socket. JSON escapes can triple a text.
    pub fn max_message_size(&self) -> u64 {
        self.max_file_size.saturating_mul(3).saturating_add(SMALL_MESSAGE)
    }
}

/// A message up to this size is always read.
pub const SMALL_MESSAGE: u64 = 1 << 20;

impl AutoApprove {
    /// `source` is the text of the config that has these entries.
    fn new(entries: &[Spanned<String>], source: &str, home: &Path) -> Result<Self, String> {
        let (mut rules, mut globs) = (Vec::new(), GlobSetBuilder::new());
        for entry in entries {
            let (written, line) = (entry.get_ref(), text::line_at(source, entry.span().start));
            let bad_rule = |problem| format!("line {line}: {written} in auto_approve: {problem}");
            let exception = written.trim().strip_prefix('!');
            let glob = exception.unwrap_or(written).trim();
            if exception.is_some() && (glob.is_empty() || glob.starts_with('!')) {
                return Err(bad_rule("a glob must follow the !".to_owned()));
            }
            let absolute = absolute_pattern(glob, home);
            let is_absolute = absolute.is_some();
            let pattern = absolute.unwrap_or_else(|| glob.to_owned());
            if exception.is_some() && pattern.split(['/', '\\']).any(|name| name == "..") {
                return Err(bad_rule("a glob with .. matches nothing".to_owned()));
            }
            globs.add(compile(&pattern, exception.is_some()).map_err(bad_rule)?);
            rules.push(Rule { glob: written.clone(), line, is_absolute, is_exception: exception.is_some() });
        }
        Ok(Self { rules, globs: globs.build().map_err(|error| error.to_string())? })
    }

    /// The first rule that covers a file, which an exception overrides. Takes its real path, and its path within each
    /// workspace folder that holds it.
    pub(crate) fn rule(&self, file: &Path, in_workspace: &[&Path]) -> Option<&Rule> {
        let matches = self.matches(file, in_workspace);
        let first = matches.into_iter().filter(|&index| !self.rules[index].is_exception).min()?;
        Some(&self.rules[first])
    }

    /// The `!` glob that matches the file, or a folder that holds it.
    pub(crate) fn exception(&self, file: &Path, in_projects: &[&Path]) -> Option<&Rule> {
        if !self.rules.iter().any(|rule| rule.is_exception) {
            return None;
        }
        file.ancestors().enumerate().find_map(|(levels_up, path)| {
            let relative: Vec<_> = in_projects.iter().filter_map(|path| path.ancestors().nth(levels_up)).collect();
            self.matches(path, &relative).into_iter().map(|index| &self.rules[index]).find(|rule| rule.is_exception)
        })
    }

    fn matches(&self, absolute: &Path, relative: &[&Path]) -> Vec<usize> {
        let mut found = self.globs.matches(absolute);
        found.retain(|&index| self.rules[index].is_absolute);
        for path in relative.iter().filter(|path| !path.as_os_str().is_empty()) {
            found.extend(self.globs.matches(path).into_iter().filter(|&index| !self.rules[index].is_absolute));
        }
        found
    }
}

/// A glob within a workspace, with the meaning that it would have in `auto_approve`.
pub fn relative_glob(glob: &str) -> Result<GlobMatcher, String> {
    let pattern = glob.trim().replace('\\', "/");
    let has_drive = matches!(pattern.as_bytes(), [letter, b':', ..] if letter.is_ascii_alphabetic());
    let compiled = if matches!(pattern.trim_start_matches("./"), "" | ".") {
        Err("it names no file; ** is the whole workspace".to_owned())
    } else if pattern.starts_with('!') {
        Err("only auto_approve takes an exception".to_owned())
    } else if pattern.starts_with(['/', '~']) || has_drive || pattern.split('/').any(|name| name == "..") {
        Err("it must be relative to the workspace, and stay inside it".to_owned())
    } else {
        compile(&pattern, false)
    };
    compiled.map(|it| it.compile_matcher()).map_err(|problem| format!("the glob {glob:?} can't be used: {problem}"))
}

/// An exception ignores letter case: on some systems `SRC/new.py` is the same file as `src/new.py`.
fn compile(pattern: &str, is_exception: bool) -> Result<Glob, String> {
    let pattern = pattern.replace('\\', "/");
    let folder_contents = if pattern.ends_with('/') { "**" } else { "" };
    let pattern = format!("{}{folder_contents}", pattern.trim_start_matches("./"));
    let mut builder = GlobBuilder::new(&pattern);
    builder.literal_separator(true).backslash_escape(false).case_insensitive(is_exception);
    builder.build().map_err(|error| error.kind().to_string())
}

/// Globs are matched against real paths, so links in the part before the first wildcard are resolved.
fn absolute_pattern(glob: &str, home: &Path) -> Option<String> {
    if glob == "**" {
        return Some(glob.to_owned());
    }
    let glob = glob.replace('\\', "/");
    let wildcard = glob.find(['*', '?', '[', '{']).unwrap_or(glob.len());
    let (folder, rest) = glob.split_at(glob[..wildcard].rfind('/')? + 1);
    let folder = Some(expand_home(folder, home)).filter(|folder| folder.has_root())?;
    let real =
        folder.ancestors().find_map(|known| Some(canonicalize(known).ok()?.join(folder.strip_prefix(known).ok()?)))?;
    let real = real.to_string_lossy().replace('\\', "/");
    Some(format!("{}/{rest}", globset::escape(real.trim_end_matches('/'))))
}

fn expand_home(path: &str, home: &Path) -> PathBuf {
    let path = PathBuf::from(path.trim().replace('\\', "/"));
    path.strip_prefix("~").map_or_else(|_| path.clone(), |rest| home.join(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_relative_glob_stays_in_the_workspace() {
        for glob in ["", " ./ ", "/etc/**", "~/**", "!src/**", "a/../../b", r"C:\a", "[a"] {
            assert!(relative_glob(glob).is_err(), "{glob}");
        }
        assert!(relative_glob(r".\tests\").unwrap().is_match("tests/deep/a.rs"));
        assert!(!relative_glob("*.md").unwrap().is_match("docs/a.md"));
    }
}
