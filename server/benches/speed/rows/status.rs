//! `writegate status`, which runs in a prompt.

use std::time::Instant;

use serde_json::Value;

use crate::agent::{Agent, ensure_status, write_arguments};
use crate::corpus::Corpus;
use crate::editor::Editor;
use crate::process::output_of;
use crate::samples::alternate;
use crate::sandbox::Sandbox;
use crate::table::{Goal, Row};
use crate::{Result, WRITEGATE, ensure};

const WAITING: usize = 500;

pub fn with_a_full_queue(corpus: &Corpus) -> Result<Vec<Row>> {
    let (sandboxes, source) = ([Sandbox::new()?, Sandbox::new()?], corpus.lines(200)?);
    for sandbox in &sandboxes {
        Editor::start(sandbox)?.time_write("auto/file.rs", source)?;
    }
    // The workspace has just had an editor, so these wait for the next.
    let mut agent = Agent::start(sandboxes[0].command(WRITEGATE).args(["mcp", "--timeout", "0"]))?;
    for number in 0..WAITING {
        ensure_status(
            &agent.call("write_to_file", write_arguments(&format!("src/file_{number}.rs"), source))?.0,
            "pending",
        )?;
    }
    let _other_agent = Agent::of_writegate(&sandboxes[1])?;

    let mut rows = Vec::new();
    for (measure, arguments) in
        [("`writegate status`", &["status"][..]), ("`writegate status --json`", &["status", "--json"])]
    {
        let samples = alternate(60, |side, _| {
            let started = Instant::now();
            output_of(sandboxes[side].command(WRITEGATE).args(arguments))?;
            Ok(started.elapsed().as_secs_f64())
        })?;
        rows.push(Row::time(
            format!("{measure} with 500 waiting reviews"),
            "With none",
            samples,
            Goal::Within(2.0, 1.5),
        ));
    }
    let status: Value = serde_json::from_str(&output_of(sandboxes[0].command(WRITEGATE).args(["status", "--json"]))?)?;
    ensure(status["pending"].as_array().is_some_and(|pending| pending.len() == WAITING), "status lacks some reviews")?;
    Ok(rows)
}
