//! When each agent's hook last called from a checkout. That is the time of an empty file.

use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{fs, io};

use jiff::Timestamp;
use writegate_core::guard::real_path;
use writegate_core::places::{Places, create_private_folder};
use writegate_core::presence::id_from;

use super::agents::Agent;
use super::machine::{Machine, checkout};

/// `folder` is where the agent works.
pub fn note_call(places: &Places, agent: Agent, folder: &Path) -> io::Result<()> {
    let folder = checkout(folder, places).map_or_else(|| real_path(folder), |checkout| checkout.top);
    create_private_folder(&places.state)?;
    create_private_folder(&places.state.join("called"))?;
    fs::File::create(marker(places, agent, &folder))?.set_modified(SystemTime::now())
}

pub fn last_call(agent: Agent, machine: &Machine) -> Option<Timestamp> {
    let marker = marker(&machine.places, agent, machine.top());
    fs::metadata(marker).and_then(|file| file.modified()).ok()?.try_into().ok()
}

fn marker(places: &Places, agent: Agent, folder: &Path) -> PathBuf {
    places.state.join("called").join(format!("{agent}-{}", id_from(&folder.to_string_lossy())))
}
