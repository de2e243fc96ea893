//! How the files of a waiting review have changed since it was proposed.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;

use writegate_text::text::Encoding;

use crate::apply;
use crate::buffers::OpenBuffers;
use crate::change::{ChangeSet, FileChange, Kind};
use crate::host::Host;
use crate::review::Staleness;
use crate::snapshot::Context;

/// Notes, by file id, how each file has changed since it was proposed. With `changed`, only those files are read.
pub fn update(
    notices: &mut BTreeMap<String, Staleness>,
    host: &Host,
    editors: &dyn OpenBuffers,
    set: &ChangeSet,
    changed: Option<&HashSet<PathBuf>>,
) {
    let Ok(config) = host.config() else { return };
    let (origin, size_limit) = (&set.origin, config.max_file_size);
    let pass = host.guard.pass(&origin.caller.scope, &config);
    let context = Context { host, editors, config: &config, origin };
    let left: HashSet<_> = set.files.iter().filter_map(|file| Some(&file.change.old_version()?.place.path)).collect();

    for (position, file) in set.files.iter().enumerate() {
        let old = file.change.old_version();
        let path = &old.map_or(&file.facts.place, |old| &old.place).path;
        let takes_anothers_place = matches!(file.change, FileChange::Create { .. }) && left.contains(path);
        if changed.is_some_and(|changed| !changed.contains(path)) || takes_anothers_place {
            continue;
        }
        let encoding = file.facts.writing.stated_encoding.as_deref().and_then(Encoding::for_label);
        let Ok(checked) = pass.check_entry(path) else { continue };
        let Ok((mut now, _)) = context.read(&checked, encoding, old.map(|old| &old.state.content)) else { continue };
        let content = now.state.as_ref().map(|state| &state.content);
        if content.is_some_and(|content| content.kind() == Kind::Folder) {
            continue;
        }
        // Another editor's unsaved text is taken to be as it was.
        if now.unsaved.is_none() && content == old.map(|old| &old.state.content) {
            now.base.clone_from(&file.base);
        }
        match apply::staleness(file, &now, size_limit) {
            Some(notice) => notices.insert(origin.file_id(position), notice),
            None => notices.remove(&origin.file_id(position)),
        };
    }
}
