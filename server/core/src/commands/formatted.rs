//! What has changed in a file that an agent has just written, before its next hook. Mostly that is a formatter's work.

use std::path::Path;

use super::findings::{Finding, WRITE_LANDS_WITHIN, facts_of};
use super::own_lines::{saved, with_actual_mode};
use super::owner::Certainty;
use super::saves::Saves;
use super::watch::JustWritten;
use super::writes::Writes;
use crate::change::Content;
use crate::host::Host;
use crate::ledger::Error;
use crate::look::{self, SECOND, Stamp};
use crate::{config::Config, store};

/// What history calls the command.
pub const COMMAND: &str = "a formatter or hook, after the write";
/// The next hook may be long in coming, as after an interruption. A change later than this is the person's.
pub const FORMATTED_WITHIN: i64 = 60 * SECOND;

pub fn find(host: &Host, config: &Config, root: &Path, written: &JustWritten) -> Result<Vec<Finding>, Error> {
    let (pass, saves) = (host.guard.pass(&written.caller.scope, config), Saves::of(&host.places, root));
    let earliest = written.time - WRITE_LANDS_WITHIN;
    let mut changed = written
        .files
        .iter()
        .filter_map(|file| {
            let stamp = Stamp::at(&file.path).ok().filter(|it| it.changed <= written.time + FORMATTED_WITHIN)?;
            let checked = look::admit(&pass, &file.path).ok()?;
            let stored = store::read(&checked, config.max_file_size).ok()??;
            let is_untouched =
                file.is_still(stored.kind, stored.mode, &stored.bytes) && saves.since(earliest, &file.path).is_empty();
            (!is_untouched).then_some((&file.path, stamp, checked, stored))
        })
        .peekable();
    // Mostly nothing has changed, and the hook need not open history.
    let Some(Ok(ledger)) = changed.peek().map(|_| host.ledger()) else { return Ok(Vec::new()) };
    let (writes, mut findings) = (Writes::new(&ledger), Vec::new());
    for (file, stamp, checked, stored) in changed {
        if let Some(last) = writes.of(file, earliest)?.pop()
            && let Some(write) = writes.load(&pass, file, &last)?
            && write.origin.caller.id == written.caller.id
            && !write.is_under_way
            && let Some(left) = write.after
        {
            let encoding = left.content.text().map(|text| text.charset.encoding);
            let now = stored.state(Content::of(stored.kind, &stored.bytes, encoding));
            let save = saves.since(last.time, file).pop();
            if save.as_ref().is_some_and(|save| stamp.changed <= save.time && !save.is_replaced_by(&now)) {
                continue;
            }
            let new = Some(now);
            let mut old = Some(with_actual_mode(left, &new));
            if let Some(text) = save.and_then(|save| save.text) {
                old = saved(old, &new, text);
            }
            if old != new {
                let facts = facts_of(&pass, &checked);
                findings.push(Finding { facts, old, new, certainty: Certainty::Unsure, before_write_at: None });
            }
        }
    }
    Ok(findings)
}
