//! What a server costs before it is used, and between uses.

use std::collections::HashMap;
use std::thread::sleep;
use std::time::Duration;

use serde_json::Value;

use super::diff::ordinary;
use crate::agent::{Agent, tool_call, write_arguments};
use crate::corpus::Corpus;
use crate::editor::Editor;
use crate::process::Protocol::Lsp;
use crate::process::{Process, output_of};
use crate::samples::{Samples, alternate};
use crate::sandbox::Sandbox;
use crate::table::{Goal, Row, Unit};
use crate::{Result, WRITEGATE, peer};

const SETTLING: Duration = Duration::from_millis(500);
const WATCHED: Duration = Duration::from_secs(5);

/// A workspace whose history exists already, as on every day but the first.
fn used_sandbox(corpus: &Corpus) -> Result<Sandbox> {
    let sandbox = Sandbox::new()?;
    Editor::start(&sandbox)?.accept(&ordinary(&sandbox, corpus, 200)?)?;
    Ok(sandbox)
}

pub fn start(corpus: &Corpus) -> Result<Vec<Row>> {
    let sandbox = used_sandbox(corpus)?;
    let [lsp, mcp, peer] = alternate(15, |side, _| {
        Ok(match side {
            0 => Editor::start(&sandbox)?.seconds_to_start,
            1 => Agent::of_writegate(&sandbox)?.seconds_to_start,
            _ => peer::start(&sandbox)?.seconds_to_start,
        })
    })?;
    let row = |command, ours| {
        let measure = format!("Start of `{command}`, to `initialize` answered");
        Row::time(measure, "The peer", [ours, peer.clone()], Goal::Better(40.0, 100.0))
    };
    Ok(vec![row("lsp", lsp), row("mcp", mcp)])
}

pub fn idle(corpus: &Corpus) -> Result<Vec<Row>> {
    let sandbox = used_sandbox(corpus)?;
    let proposal = ordinary(&sandbox, corpus, 100_000)?;
    // A file that was just linked lies in the page cache in huge pieces, and a process that uses any of one is charged
    // for all of it. The peer's Node has come from the disk, so this has to as well.
    sandbox.sync()?;
    output_of(sandbox.command("dd").args([&format!("if={WRITEGATE}"), "iflag=nocache", "count=0"]))?;
    let (mut editor, mut agent) = (Editor::start(&sandbox)?, Agent::of_writegate(&sandbox)?);
    let mut peer = peer::start(&sandbox)?;
    let memory = |measure: &str, ours: &Process, peer: &Agent| -> Result<Row> {
        let sizes = [ours.resident_bytes()?, peer.process.resident_bytes()?].map(Samples::one);
        Ok(Row::memory(measure, "The peer", sizes, Goal::Better(6.0, 10.0)))
    };
    sleep(SETTLING);
    let mut rows = vec![
        memory("Idle memory of `lsp`", &editor.process, &peer)?,
        memory("Idle memory of `mcp`", &agent.process, &peer)?,
    ];

    // The agent's write goes through the editor's server, which sends `didWrite`.
    agent.process.send(&tool_call("write_to_file", write_arguments("auto/small.rs", corpus.lines(200)?)))?;
    editor.process.receive()?;
    editor.process.send(&Lsp.response(&editor.process.message()?, Value::Null))?;
    agent.process.receive()?;
    sandbox.ensure_holds("auto/small.rs", corpus.lines(200)?)?;
    for _ in 0..3 {
        peer::time_diff(&mut peer, &sandbox, &proposal)?;
        editor.time_diff(&proposal)?;
    }
    sleep(SETTLING);
    let [lsp, mcp, other] = wake_ups([&editor.process, &agent.process, &peer.process])?;
    rows.push(memory("Idle memory of `lsp` after three diffs of 100,000 lines", &editor.process, &peer)?);
    rows.push(Row {
        measure: format!("Wake-ups of `lsp` and `mcp` in {} idle seconds", WATCHED.as_secs()),
        beside: "The peer",
        unit: Unit::Count,
        samples: [lsp + mcp, other].map(Samples::one),
        goal: Goal::Zero,
    });
    Ok(rows)
}

/// A thread that wakes goes to sleep again, which the kernel counts. One that just ends is not polling.
fn wake_ups<const N: usize>(processes: [&Process; N]) -> Result<[f64; N]> {
    let mut before = HashMap::new();
    for process in processes {
        before.extend(process.sleeps()?);
    }
    sleep(WATCHED);
    let mut counts = [0.0; N];
    for (count, process) in counts.iter_mut().zip(processes) {
        *count = process.sleeps()?.iter().map(|(thread, sleeps)| sleeps - before.get(thread).unwrap_or(&0.0)).sum();
    }
    Ok(counts)
}
