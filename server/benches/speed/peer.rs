//! The program that people give an agent today: MCP's reference file server.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::agent::Agent;
use crate::editor::Proposal;
use crate::process::output_of;
use crate::sandbox::Sandbox;
use crate::{Result, SCRATCH, ensure};

pub const RELEASE: &str = "@modelcontextprotocol/server-filesystem@2026.8.31";

/// Runs it with `node` itself, so that `npx` is not on its clock.
pub fn start(sandbox: &Sandbox) -> Result<Agent> {
    Agent::start(sandbox.command("node").arg(install()?).arg(&sandbox.workspace).stderr(Stdio::null()))
}

/// The seconds for a whole-file `edit_file` dry run, which is its way to show a diff.
pub fn time_diff(peer: &mut Agent, sandbox: &Sandbox, proposal: &Proposal) -> Result<f64> {
    let edits = json!([{"oldText": proposal.old, "newText": proposal.new}]);
    let arguments = json!({"path": sandbox.workspace.join(&proposal.name), "edits": edits, "dryRun": true});
    let (result, seconds) = peer.call("edit_file", arguments)?;
    ensure(result["content"].as_str().is_some_and(|diff| diff.contains("\n@@ -")), "the peer gave no diff")?;
    Ok(seconds)
}

fn install() -> Result<PathBuf> {
    let (name, version) = RELEASE.rsplit_once('@').ok_or("the peer has no version")?;
    let prefix = Path::new(SCRATCH).join(format!("peer-{version}"));
    let script = prefix.join("node_modules").join(name).join("dist/index.js");
    // npm writes this last, so an interrupted install is done again.
    if !prefix.join("package-lock.json").exists() {
        let arguments = ["install", "--ignore-scripts", "--no-audit", "--no-fund", RELEASE, "--prefix"];
        output_of(Command::new("npm").args(arguments).arg(&prefix))?;
    }
    Ok(script)
}
