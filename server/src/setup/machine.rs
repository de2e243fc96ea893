//! What set-up needs to know of this machine: its folders, and how an agent should start writegate.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::{env, io};

use writegate_core::checkout::Checkout;
use writegate_core::guard::is_no_workspace;
use writegate_core::places::{Places, canonicalize};

use super::agents::Agent;
use super::program;

/// The variables that move writegate's own files. Most agents start a server without them, so its entry has to set
/// them.
pub(super) const PASSED_ON: [&str; 2] = ["WRITEGATE_HOME", "XDG_CONFIG_HOME"];

#[derive(Clone, Debug)]
pub struct Machine {
    pub places: Places,
    /// The real path of the folder that the command is about.
    pub folder: PathBuf,
    /// The checkout that holds the folder. A repository that holds the home folder does not count.
    pub(super) checkout: Option<Checkout>,
    pub launch: Launch,
}

/// How an agent starts writegate. Only a server is given the variables: a hook has the agent's own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Launch {
    pub command: String,
    pub env: BTreeMap<&'static str, String>,
}

impl Machine {
    pub fn new(places: Places, folder: &Path) -> io::Result<Self> {
        let folder = canonicalize(folder)
            .map_err(|error| io::Error::other(format!("{} can't be opened: {error}", folder.display())))?;
        if !folder.is_dir() {
            return Err(io::Error::other(format!("{} is not a folder", folder.display())));
        }
        let passed_on = PASSED_ON.into_iter().filter_map(|name| Some((name, folder_variable(name)?)));
        let env = passed_on.map(|(name, folder)| Ok((name, unicode(folder)?))).collect::<io::Result<_>>()?;
        let command = unicode(program::for_agents(&places)?)?;
        Ok(Self { checkout: checkout(&folder, &places), places, folder, launch: Launch { command, env } })
    }

    /// The same machine, seen from another folder.
    pub(super) fn at(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), checkout: checkout(folder, &self.places), ..self.clone() }
    }

    pub fn has_project(&self) -> bool {
        !is_no_workspace(&self.folder, &self.places)
    }

    /// What one set-up covers: the repository, named by its main checkout, or else the folder.
    pub fn project(&self) -> &Path {
        self.checkout.as_ref().map_or(&self.folder, Checkout::main)
    }

    /// The top of the checkout, or else the folder.
    pub(super) fn top(&self) -> &Path {
        self.checkout.as_ref().map_or(&self.folder, |checkout| &checkout.top)
    }

    pub(super) fn is_same_project(&self, folder: &Path) -> bool {
        let common = |checkout: &Option<Checkout>| checkout.as_ref().map(|checkout| checkout.common.clone());
        folder == self.project()
            || self.checkout.is_some() && common(&checkout(folder, &self.places)) == common(&self.checkout)
    }

    /// The folder, and then each one above it up to the top of its checkout or to the home folder.
    pub(super) fn enclosing(&self) -> impl Iterator<Item = &Path> {
        self.folder.ancestors().take_while(|folder| {
            !is_no_workspace(folder, &self.places) && self.checkout.iter().all(|it| folder.starts_with(&it.top))
        })
    }

    /// A path as a person would type it in the folder.
    pub fn short(&self, path: &Path) -> String {
        let in_folder = path.strip_prefix(&self.folder).ok().filter(|_| self.has_project()).map(Path::to_owned);
        let in_home = || Some(Path::new("~").join(path.strip_prefix(&self.places.home).ok()?));
        let short = in_folder.filter(|rest| !rest.as_os_str().is_empty()).or_else(in_home);
        short.as_deref().unwrap_or(path).display().to_string()
    }

    /// The folder that a variable names, else the one at `default` in the home folder.
    pub(super) fn moved_by(&self, variable: &str, default: &str) -> PathBuf {
        folder_variable(variable).unwrap_or_else(|| self.places.home.join(default))
    }

    /// Where an agent with hooks or a plugin has its config for all projects.
    pub(super) fn user_folder(&self, agent: Agent) -> PathBuf {
        match agent {
            Agent::Claude => self.moved_by("CLAUDE_CONFIG_DIR", ".claude"),
            Agent::Codex => self.moved_by("CODEX_HOME", ".codex"),
            Agent::Gemini => self.moved_by("GEMINI_CLI_HOME", "").join(".gemini"),
            Agent::Copilot => self.moved_by("COPILOT_HOME", ".copilot"),
            _ => self.moved_by("XDG_CONFIG_HOME", ".config").join(agent.to_string()),
        }
    }

    /// The folder of the script and the list of projects. It is beside the agent's config, so that it outlasts
    /// writegate's own folder.
    pub fn own_folder(&self, agent: Agent) -> PathBuf {
        self.user_folder(agent).join("writegate")
    }
}

pub(super) fn checkout(folder: &Path, places: &Places) -> Option<Checkout> {
    Checkout::around(folder)
        .filter(|checkout| !is_no_workspace(&checkout.top, places) && !is_no_workspace(checkout.main(), places))
}

pub(super) fn folder_variable(name: &str) -> Option<PathBuf> {
    let value = env::var_os(name)?;
    path::absolute(value.to_str().map_or(value.as_os_str(), |text| text.trim().as_ref())).ok()
}

fn unicode(path: PathBuf) -> io::Result<String> {
    let problem = |path| io::Error::other(format!("{path:?} is not Unicode, so an agent's config can't name it"));
    path.into_os_string().into_string().map_err(problem)
}
