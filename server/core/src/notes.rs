//! An agent's own notes and scratch files, which are left to its own rules: they get no review and no history.

use std::env;
use std::path::{Path, PathBuf};

use writegate_text::outcome::Refusal;
use writegate_text::tools::Proposal;

use crate::buffers::NoBuffers;
use crate::change::{Caller, Origin, Resolution};
use crate::checkout::Checkout;
use crate::clearance::has_other_names;
use crate::config::relative_glob;
use crate::guard::{Scope, is_no_workspace, real_path};
use crate::host::Host;
use crate::roster::Roster;
use crate::snapshot::Context;
use crate::{apply, intake};

/// Where one agent keeps such files.
#[derive(Default)]
pub struct NoteFolders {
    /// Its own folder.
    pub own: PathBuf,
    /// Where below that it keeps plans and a project's memory.
    pub globs: &'static [&'static str],
    /// Its scratch folder, which may not be in the temporary folder.
    pub scratch: Option<PathBuf>,
}

/// A call that changes nothing but notes and scratch files.
pub struct Notes<'a> {
    host: &'a Host,
    proposal: &'a Proposal,
    /// Its workspace is the folders of those files.
    caller: Caller,
}

impl<'a> Notes<'a> {
    /// The proposal's paths are absolute, with no `..` in them. The caller's base is where the agent was started.
    pub fn of(host: &'a Host, folders: &NoteFolders, caller: &Caller, proposal: &'a Proposal) -> Option<Self> {
        let paths = proposal.steps.iter().flat_map(|step| [&step.path].into_iter().chain(&step.move_to));
        let holding = paths.map(|path| folders.holding(host, &caller.scope.base, Path::new(path)));
        let scope = Scope { base: caller.scope.base.clone(), folders: holding.collect::<Option<_>>()? };
        Some(Self { host, proposal, caller: Caller { scope, ..caller.clone() } })
    }

    /// Does what the agent's own tool would have done, had the plugin not replaced it.
    pub fn write(self) -> Result<(), Refusal> {
        let (host, config, origin) = (self.host, self.host.config()?, Origin::new(self.caller, &self.proposal.tool));
        let context = Context { host, config: &config, editors: &NoBuffers, origin: &origin };
        let written = intake::from_proposal(&context, self.proposal)
            .map_err(|stop| stop.resolution)
            .and_then(|proposed| apply::write_notes(host, proposed.set));
        match written {
            Ok(()) | Err(Resolution::Unchanged) => Ok(()),
            Err(Resolution::Refused(refusal)) => Err(refusal),
            Err(_) => Err(Refusal::io("make the change", "the file is not as the call expects")),
        }
    }
}

impl NoteFolders {
    /// The agent's own folder or a temporary folder, if the path is a note or a scratch file there.
    fn holding(&self, host: &Host, project: &Path, path: &Path) -> Option<PathBuf> {
        let real = real_path(path);
        if real.starts_with(real_path(project)) && !is_no_workspace(project, &host.places) {
            return None;
        }
        let own = real_path(&self.own);
        let folder = if self.is_note(&own, &real) && passes(host, &own, path, true) {
            own
        } else {
            self.temporary().into_iter().find(|it| is_scratch(host, &real, it) && passes(host, it, path, false))?
        };
        let is_in_a_workspace = Roster::read(&host.places).expects_reviewer(&host.places, &[real]);
        (!is_in_a_workspace).then_some(folder)
    }

    fn is_note(&self, own: &Path, real: &Path) -> bool {
        let Ok(relative) = real.strip_prefix(own) else { return false };
        self.globs.iter().any(|glob| relative_glob(glob).is_ok_and(|glob| glob.is_match(relative)))
            && real.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"))
    }

    fn temporary(&self) -> Vec<PathBuf> {
        let mut folders = vec![env::temp_dir()];
        folders.extend(self.scratch.clone());
        // TMPDIR is always set there, and agents use /tmp all the same.
        if cfg!(target_os = "macos") {
            folders.push("/tmp".into());
        }
        folders.iter().filter(|it| it.is_absolute() && it.parent().is_some()).map(|it| real_path(it)).collect()
    }
}

fn is_scratch(host: &Host, real: &Path, temporary: &Path) -> bool {
    let home = real_path(&host.places.home);
    let is_in_home = home.starts_with(temporary) && real.starts_with(&home);
    let mut folders_between = real.ancestors().skip(1).take_while(|folder| folder.starts_with(temporary));
    real.starts_with(temporary) && !is_in_home && !folders_between.any(|folder| Checkout::at(folder).is_some())
}

/// Whether the guard would let the path be written, if `folder` were the workspace.
fn passes(host: &Host, folder: &Path, path: &Path, may_be_sensitive: bool) -> bool {
    let Ok(config) = host.config() else { return false };
    let scope = Scope { base: folder.to_owned(), folders: vec![folder.to_owned()] };
    let pass = host.guard.pass(&scope, &config);
    let Ok(checked) = pass.check(path) else { return false };
    // The user has asked for these to be reviewed.
    let is_in_allowed_root =
        config.fs_allowed_roots.iter().any(|root| checked.target().real.starts_with(real_path(root)));
    checked.target().real == real_path(path)
        && !is_in_allowed_root
        && !has_other_names(&checked)
        && (may_be_sensitive || pass.sensitivity(&checked).is_none())
}
