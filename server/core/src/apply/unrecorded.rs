//! Writes an agent's own notes, which need no approval and leave no entry.

use writegate_text::outcome::Refusal;

use super::recheck::Recheck;
use crate::approval::Permit;
use crate::buffers::NoBuffers;
use crate::change::{ChangeSet, Fate, Resolution};
use crate::host::Host;
use crate::snapshot::Context;
use crate::store;

pub(crate) fn write_notes(host: &Host, mut set: ChangeSet) -> Result<(), Resolution> {
    for file in &mut set.files {
        file.facts.fate = Fate::Accepted;
    }
    let config = host.config()?;
    let pass = host.guard.pass(&set.origin.caller.scope, &config);
    let context = Context { host, editors: &NoBuffers, config: &config, origin: &set.origin };
    let recheck = Recheck::take(&pass, &context, &set).map_err(|clash| clash.resolution)?;
    store::write(&Permit::for_notes(), &recheck.plan())
        .map_err(|(name, error)| Refusal::io(format!("write {name}"), error).into())
}
