//! The user's own `config.toml`: the only thing that grants anything.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use toml::Spanned;

use crate::outcome::{Reason, Refusal};
use crate::places::Places;
use crate::text;

#[derive(Debug)]
pub struct Config {
    /// Absolute folders outside the workspace that may be written.
    pub fs_allowed_roots: Vec<PathBuf>,
    pub auto_approve: AutoApprove,
    pub max_file_size: u64,
    pub history_max_days: u32,
    pub history_max_size: u64,
}

/// A line of the config that grants a write without review.
#[derive(Clone, Debug)]
pub struct Grant {
    pub glob: String,
    pub line: usize,
}

impl std::fmt::Display for Grant {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "auto_approve {:?} (config.toml line {})", self.glob, self.line)
    }
}

#[derive(Debug)]
pub struct AutoApprove {
    pub grants: Vec<Grant>,
    /// One glob for each grant, and whether it is matched against the absolute path.
    globs: GlobSet,
    is_absolute: Vec<bool>,
}

#[derive(Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    fs_allowed_roots: Vec<Spanned<String>>,
    auto_approve: Vec<Spanned<String>>,
    max_file_size: u64,
    history_max_days: u32,
    history_max_size: u64,
}

impl Default for File {
    fn default() -> Self {
        Self {
            fs_allowed_roots: Vec::new(),
            auto_approve: Vec::new(),
            max_file_size: 64 << 20,
            history_max_days: 30,
            history_max_size: 1 << 30,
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
            let problem = || {
                format!(
                    "line {}: {entry} in fs_allowed_roots must be absolute or start with ~",
                    line(entry.span().start)
                )
            };
            if root.has_root() { Ok(root) } else { Err(problem()) }
        };
        let grant = |entry: &Spanned<String>| Grant { glob: entry.get_ref().clone(), line: line(entry.span().start) };
        Ok(Self {
            fs_allowed_roots: file.fs_allowed_roots.iter().map(root).collect::<Result<_, _>>()?,
            auto_approve: AutoApprove::new(file.auto_approve.iter().map(grant).collect(), home)?,
            max_file_size: file.max_file_size,
            history_max_days: file.history_max_days,
            history_max_size: file.history_max_size,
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
    fn new(grants: Vec<Grant>, home: &Path) -> Result<Self, String> {
        let mut globs = GlobSetBuilder::new();
        let mut is_absolute = Vec::new();
        for grant in &grants {
            let pattern = absolute_pattern(grant.glob.trim(), home);
            is_absolute.push(pattern.is_some());
            let pattern = pattern.unwrap_or_else(|| grant.glob.trim().replace('\\', "/"));
            let folder_contents = if pattern.ends_with('/') { "**" } else { "" };
            let pattern = format!("{}{folder_contents}", pattern.trim_start_matches("./"));
            let glob = GlobBuilder::new(&pattern).literal_separator(true).backslash_escape(false).build();
            globs.add(
                glob.map_err(|error| format!("line {}: {} in auto_approve: {}", grant.line, grant.glob, error.kind()))?,
            );
        }
        Ok(Self { grants, globs: globs.build().map_err(|error| error.to_string())?, is_absolute })
    }

    /// The first grant for a file, given its real path and its path within each workspace folder that holds it.
    pub fn grant(&self, file: &Path, in_workspace: &[&Path]) -> Option<&Grant> {
        let absolute = self.globs.matches(file).into_iter().filter(|&index| self.is_absolute[index]);
        let relative = in_workspace.iter().flat_map(|path| self.globs.matches(path));
        absolute.chain(relative.filter(|&index| !self.is_absolute[index])).min().map(|index| &self.grants[index])
    }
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
    let real = folder
        .ancestors()
        .find_map(|known| Some(dunce::canonicalize(known).ok()?.join(folder.strip_prefix(known).ok()?)))?;
    let real = real.to_string_lossy().replace('\\', "/");
    Some(format!("{}/{rest}", globset::escape(real.trim_end_matches('/'))))
}

fn expand_home(path: &str, home: &Path) -> PathBuf {
    let path = PathBuf::from(path.trim().replace('\\', "/"));
    path.strip_prefix("~").map_or_else(|_| path.clone(), |rest| home.join(rest))
}
