//! Answers "does the disk hold this change?": after a kill, after an agent's own write, and when a call is repeated.

use std::borrow::Cow;
use std::collections::HashSet;

use writegate_text::outcome::Refusal;
use writegate_text::text;

use super::paths::PathChange;
use crate::change::{Content, Kind, Version};
use crate::host::Host;
use crate::ledger::Entry;
use crate::store::{self, Stored};

/// How far the change of one path has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Progress {
    Old,
    New,
    /// It is not written, and somebody has worked on the file since.
    OldAndEdited,
    /// It is written, and somebody has worked on the file since.
    NewAndEdited,
    Unknown,
}

/// `now` is what the path holds.
pub fn progress(change: &PathChange, now: Option<&Stored>) -> Progress {
    let PathChange { old, new, .. } = *change;
    let changes_mode = old.zip(new).is_some_and(|(old, new)| is_executable(old) != is_executable(new));
    let is_at = |version: Option<&Version>| {
        holds(now, version) && (!changes_mode || version.map(is_executable) == now.map(|now| now.mode.is_executable()))
    };
    if is_at(new) {
        return Progress::New;
    }
    if is_at(old) {
        return Progress::Old;
    }
    let (Some(now), Some(_)) = (now, new) else { return Progress::Unknown };
    if let Some((added, tail)) = appended(change, now) {
        let has_tail = memchr::memmem::find(added, &tail).is_some();
        return if has_tail { Progress::NewAndEdited } else { Progress::OldAndEdited };
    }
    match (has_change(now, old, new), has_change(now, new, old)) {
        (true, false) => Progress::NewAndEdited,
        (false, true) => Progress::OldAndEdited,
        _ => Progress::Unknown,
    }
}

/// Whether the path holds exactly this version's bytes or, for `None`, nothing.
pub fn holds(now: Option<&Stored>, version: Option<&Version>) -> bool {
    match (now, version) {
        (Some(now), Some(Version { state, .. })) => {
            now.kind == state.content.kind() && now.bytes == *state.content.bytes()
        }
        (now, version) => now.is_none() && version.is_none(),
    }
}

/// Whether a change in place was cut short. `is_in_place` says that the whole file was to be written in place.
pub fn is_half_written(change: &PathChange, now: &Stored, is_in_place: bool) -> bool {
    if change.new.is_none() || holds(Some(now), change.old) || holds(Some(now), change.new) {
        return false;
    }
    if let Some((added, tail)) = appended(change, now) {
        return tail.starts_with(added);
    }
    // Every byte must be the old or the new one at its place. After a power cut, added room may read as zeros.
    let (before, after) = (bytes(change.old), bytes(change.new));
    let is_added = |at| (before.len()..after.len()).contains(&at);
    let is_expected =
        |(at, byte)| before.get(at) == Some(byte) || after.get(at) == Some(byte) || (*byte == 0 && is_added(at));
    let is_long_enough = now.bytes.len() >= before.len().min(after.len());
    is_in_place && change.old.is_some() && is_long_enough && now.bytes.iter().enumerate().all(is_expected)
}

/// Whether each file is as the entry's write left it or, unless `exactly`, at least still has its change.
pub fn files_hold(host: &Host, entry: &Entry, exactly: bool) -> Result<bool, Refusal> {
    let (ledger, config) = (host.ledger()?, host.config()?);
    let pass = host.guard.pass(&entry.record.origin.caller.scope, &config);
    let taken: HashSet<_> =
        entry.accepted().filter(|(_, file)| file.new.is_some()).map(|(_, file)| &file.facts.place.path).collect();
    let read = |version: &Version| store::read(&pass.check_entry(&version.place.path)?, config.max_file_size);
    for change in ledger.accepted_changes(entry, &pass) {
        let (change, _) = change?;
        let (old, new) = (change.old_version(), change.new_version());
        if let Some(left) = old.filter(|old| !taken.contains(&old.place.path))
            && read(left)?.is_some_and(|now| now.kind != Kind::Folder)
        {
            return Ok(false);
        }
        let Some(version) = new else { continue };
        let Some(now) = read(version)? else { return Ok(false) };
        let sets_mode = cfg!(unix) && old.is_some_and(is_executable) != is_executable(version);
        let has_mode = !sets_mode || now.mode.is_executable() == is_executable(version);
        let may_be_edited = !exactly && version.state.content.text().is_some();
        if !has_mode || !(holds(Some(&now), new) || (may_be_edited && has_change(&now, old, new))) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether the file's lines have the change from one version to the other, whatever else they have.
fn has_change(now: &Stored, from: Option<&Version>, to: Option<&Version>) -> bool {
    let contents = [to, from].into_iter().flatten().map(|version| &version.state.content);
    let encoding = contents.filter_map(Content::text).map(|file| file.charset.encoding).next();
    let lines = |bytes: &[u8]| text::normalize(text::decode_lossy(bytes, encoding).into_owned());
    text::has_change(&lines(&now.bytes), &lines(&bytes(from)), &lines(&bytes(to)))
}

/// For an append: what the file has gained by now, and what the change was to add.
fn appended<'a>(change: &PathChange, now: &'a Stored) -> Option<(&'a [u8], Vec<u8>)> {
    if !change.is_at_tail {
        return None;
    }
    let before = bytes(change.old);
    Some((now.bytes.strip_prefix(&*before)?, bytes(change.new).strip_prefix(&*before)?.to_vec()))
}

fn bytes(version: Option<&Version>) -> Cow<'_, [u8]> {
    version.map(|version| version.state.content.bytes()).unwrap_or_default()
}

fn is_executable(version: &Version) -> bool {
    version.state.mode.is_executable()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::change::{FileState, Mode, Place};

    fn version(text: &str) -> Version {
        let state = FileState::new(Content::of(Kind::File, text.as_bytes(), None), Mode::Default);
        Version { place: Place::default(), state }
    }

    #[test]
    fn a_file_is_told_by_its_lines_once_somebody_has_worked_on_it() {
        let (old, new) = (version("old\n2\n3\n"), version("new\n2\n3\n"));
        let change = PathChange { old: Some(&old), new: Some(&new), ..PathChange::default() };
        for (now, expected) in [
            ("old\n2\n3\n", Progress::Old),
            ("new\n2\n3\n", Progress::New),
            ("old\n2\n3\nmine\n", Progress::OldAndEdited),
            ("new\r\n2\r\n3\r\nmine\r\n", Progress::NewAndEdited),
            ("mine\n2\n3\n", Progress::Unknown),
        ] {
            assert_eq!(progress(&change, Some(&Stored::of_text(now))), expected, "{now}");
        }
        assert_eq!(progress(&change, None), Progress::Unknown);
        assert_eq!(progress(&PathChange { new: None, ..change }, None), Progress::New);
    }

    #[test]
    fn an_append_is_found_among_other_appends_and_its_start_alone_is_half_of_it() {
        let (old, new) = (version("1\n"), version("1\nours\n"));
        let change = PathChange { old: Some(&old), new: Some(&new), is_at_tail: true, ..PathChange::default() };
        assert_eq!(progress(&change, Some(&Stored::of_text("1\ntheirs\nours\n"))), Progress::NewAndEdited);
        assert_eq!(progress(&change, Some(&Stored::of_text("1\ntheirs\n"))), Progress::OldAndEdited);
        for (now, is_half) in [("1\nou", true), ("1\n", false), ("1\nours\n", false), ("1\ntheirs\n", false)] {
            assert_eq!(is_half_written(&change, &Stored::of_text(now), false), is_half, "{now}");
        }
    }

    #[test]
    fn only_a_mixture_of_the_two_versions_is_half_written_in_place() {
        let (old, new) = (version("aaaa"), version("bbbbbb"));
        let change = PathChange { old: Some(&old), new: Some(&new), ..PathChange::default() };
        for (now, is_half) in [("bbaa", true), ("bbbb\0\0", true), ("bbxa", false), ("bb", false)] {
            assert_eq!(is_half_written(&change, &Stored::of_text(now), true), is_half, "{now}");
        }
        assert!(!is_half_written(&change, &Stored::of_text("bbaa"), false));
    }
}
