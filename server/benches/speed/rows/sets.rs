//! Rule-approved sets of many files, and the room that history takes.

use std::time::Duration;
use std::{fs, thread};

use serde_json::json;

use super::write::time_bare_write;
use crate::agent::{Agent, ensure_status};
use crate::corpus::{Corpus, version};
use crate::samples::{Samples, alternate};
use crate::sandbox::Sandbox;
use crate::table::{Goal, Row};
use crate::{Result, ensure};

const FILES_PER_FOLDER: usize = 100;

/// Without a journal, ext4 passes over every inode that was freed in the last minute, for each file that it makes.
/// A round would then be slowed by the files that the rounds before it replaced, and a large one most.
const INODES_REST: Duration = Duration::from_secs(61);

/// A workspace of many files, all of which change in each round.
struct Tree<'a> {
    sandbox: Sandbox,
    count: usize,
    source: &'a str,
}

impl<'a> Tree<'a> {
    fn new(corpus: &'a Corpus, count: usize) -> Result<Self> {
        let tree = Self { sandbox: Sandbox::new()?, count, source: corpus.lines(200)? };
        tree.files(u64::MAX).iter().try_for_each(|(name, text)| tree.sandbox.put(name, text))?;
        Ok(tree)
    }

    /// No two files have the same text, so history can't store one for all.
    fn files(&self, round: u64) -> Vec<(String, String)> {
        let text = version(self.source, round);
        let name = |number| format!("auto/package_{}/file_{number}.rs", number / FILES_PER_FOLDER);
        (0..self.count).map(|number| (name(number), format!("// File {number}\n{text}"))).collect()
    }

    fn time_plain_loop(&self, round: u64) -> Result<f64> {
        let files = self.files(round);
        self.sandbox.sync()?;
        files.iter().map(|(name, text)| time_bare_write(&self.sandbox.workspace.join(name), text)).sum()
    }

    fn time_set(&self, agent: &mut Agent, round: u64) -> Result<f64> {
        let files = self.files(round);
        self.sandbox.sync()?;
        let changes: Vec<_> = files.iter().map(|(name, text)| json!({"path": name, "content": text})).collect();
        let (outcome, seconds) = agent.call("change_files", json!({"changes": changes}))?;
        ensure_status(&outcome, "written")?;
        files.iter().try_for_each(|(name, text)| self.sandbox.ensure_holds(name, text))?;
        Ok(seconds)
    }
}

pub fn beside_a_plain_loop(corpus: &Corpus) -> Result<Vec<Row>> {
    let (ours, plain) = (Tree::new(corpus, 1000)?, Tree::new(corpus, 1000)?);
    let mut agent = Agent::of_writegate(&ours.sandbox)?;
    let samples = alternate(7, |side, round| match side {
        0 => ours.time_set(&mut agent, round),
        _ => plain.time_plain_loop(round),
    })?;
    let (measure, beside) =
        ("Rule-approved set of 1,000 files of 200 lines", "A loop of temp file, sync, rename, folder sync");
    Ok(vec![Row::time(measure, beside, samples, Goal::Within(1.25, 0.5))])
}

pub fn ten_times_the_files(corpus: &Corpus) -> Result<Vec<Row>> {
    const ROUNDS: u64 = 5;
    let (small, large) = (Tree::new(corpus, 1000)?, Tree::new(corpus, 10_000)?);
    let mut agents = [Agent::of_writegate(&small.sandbox)?, Agent::of_writegate(&large.sandbox)?];
    // The first round also puts the old texts into history, and is not counted.
    small.time_set(&mut agents[0], 0)?;
    large.time_set(&mut agents[1], 0)?;
    let (mut thousand, mut ten_thousand) = (Samples::default(), Samples::default());
    for round in 1..=ROUNDS {
        large.sandbox.sync()?;
        thread::sleep(INODES_REST);
        // The small set comes first, so that only the large one can be slowed by the other.
        thousand.0.push(small.time_set(&mut agents[0], round)?);
        ten_thousand.0.push(large.time_set(&mut agents[1], round)?);
    }
    Ok(vec![Row::time("Set of 10,000 files", "Our 1,000", [ten_thousand, thousand], Goal::Within(12.0, 10.0))])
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
