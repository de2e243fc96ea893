//! Rule-approved sets of many files, and the room that history takes.

use std::fs;

use serde_json::json;

use super::write::time_bare_write;
use crate::agent::{Agent, ensure_status};
use crate::corpus::{Corpus, version};
use crate::samples::{Samples, alternate};
use crate::sandbox::Sandbox;
use crate::table::{Goal, Row};
use crate::{Result, ensure};

const FILES_PER_FOLDER: usize = 100;

pub fn beside_a_plain_loop(corpus: &Corpus) -> Result<Vec<Row>> {
    let source = corpus.lines(200)?;
    // No two files have the same text, so history can't store one for all.
    let file = |number: usize, round: u64| {
        let name = format!("auto/package_{}/file_{number}.rs", number / FILES_PER_FOLDER);
        (name, format!("// File {number}\n{}", version(source, round)))
    };
    let (sandboxes, counts) = ([Sandbox::new()?, Sandbox::new()?, Sandbox::new()?], [1000, 1000, 10_000]);
    for (sandbox, count) in sandboxes.iter().zip(counts) {
        (0..count).map(|number| file(number, u64::MAX)).try_for_each(|(name, text)| sandbox.put(&name, &text))?;
    }
    let mut agents = [Agent::of_writegate(&sandboxes[1])?, Agent::of_writegate(&sandboxes[2])?];

    let [plain, thousand, ten_thousand] = alternate(7, |side, round| {
        let sandbox = &sandboxes[side];
        let files: Vec<_> = (0..counts[side]).map(|number| file(number, round)).collect();
        sandbox.sync()?;
        if side == 0 {
            return files.iter().map(|(name, text)| time_bare_write(&sandbox.workspace.join(name), text)).sum();
        }
        let changes: Vec<_> = files.iter().map(|(name, text)| json!({"path": name, "content": text})).collect();
        let (outcome, seconds) = agents[side - 1].call("change_files", json!({"changes": changes}))?;
        ensure_status(&outcome, "written")?;
        files.iter().try_for_each(|(name, text)| sandbox.ensure_holds(name, text))?;
        Ok(seconds)
    })?;
    Ok(vec![
        Row::time(
            "Rule-approved set of 1,000 files of 200 lines",
            "A loop of temp file, sync, rename, folder sync",
            [thousand.clone(), plain],
            Goal::Within(1.25, 0.5),
        ),
        Row::time("Set of 10,000 files", "Our 1,000", [ten_thousand, thousand], Goal::Within(12.0, 10.0)),
    ])
}

pub fn history_of_small_edits(corpus: &Corpus) -> Result<Vec<Row>> {
    const EDITS: usize = 500;
    const SIZE: usize = 1 << 20;
    let (sandbox, name) = (Sandbox::new()?, "auto/large.rs");
    let marker = |number: usize| format!("// Marker {number:03}\n");
    let source = corpus.bytes(0, SIZE - EDITS * marker(0).len())?;
    let lines: Vec<_> = source.split_inclusive('\n').collect();
    let mut text = String::new();
    for number in 0..EDITS {
        text += &(marker(number) + &lines[number * lines.len() / EDITS..(number + 1) * lines.len() / EDITS].concat());
    }
    sandbox.put(name, &text)?;

    let mut agent = Agent::of_writegate(&sandbox)?;
    for number in 0..EDITS {
        let (old, new) = (marker(number), format!("// Edited {number:03}\n"));
        let edits = json!([{"old_string": old, "new_string": new}]);
        let id = ensure_status(&agent.call("edit_file", json!({"path": name, "edits": edits}))?.0, "written")?;
        let edited = text.replace(&old, &new);
        if number % 100 == 99 {
            sandbox.ensure_recorded(&id, &text, &edited)?;
        }
        text = edited;
    }
    ensure(sandbox.history_length()? == EDITS, "history lacks some of the edits")?;
    drop(agent);
    // The last process to close the database empties its journal into it.
    sandbox.history_length()?;
    let size = |suffix| fs::metadata(sandbox.places.history_file().with_extension(suffix)).map_or(0, |file| file.len());
    let sizes = [(size("db") + size("db-wal")) as f64, SIZE as f64].map(Samples::one);
    Ok(vec![Row::memory(
        "History after 500 one-line edits of a 1 MiB file",
        "The file",
        sizes,
        Goal::Within(20.0, 3.0),
    )])
}
