//! The extension's own benchmark, in a real VS Code. It needs `code-server` and `chromium` on PATH.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;

use crate::corpus::Corpus;
use crate::process::output_of;
use crate::samples::Samples;
use crate::table::{Goal, Row};
use crate::{PACKAGE, Result, WRITEGATE, ensure};

#[derive(Deserialize)]
struct Times {
    ours_ms: Vec<f64>,
    bare_ms: Vec<f64>,
}

#[derive(Deserialize)]
struct Results {
    file: Times,
    set: Times,
}

pub fn until_visible(_: &Corpus) -> Result<Vec<Row>> {
    let extension = Path::new(PACKAGE).join("../editor-client/vscode");
    let output =
        output_of(Command::new("npm").args(["run", "bench"]).current_dir(extension).env("WRITEGATE_BIN", WRITEGATE))?;
    let Results { file, set } = serde_json::from_str(output.lines().last().unwrap_or_default())?;
    let one_file = "`writegate write` started, to diff visible in VS Code";
    let many_files = "A set of 100 files proposed and opened, to diff visible in VS Code";
    Ok(vec![
        Row::time(one_file, "A bare `vscode.diff`", samples(file)?, Goal::Within(1.25, 1.1)),
        Row::time(many_files, "A bare `vscode.changes`", samples(set)?, Goal::Within(1.5, 1.25)),
    ])
}

fn samples(Times { ours_ms, bare_ms }: Times) -> Result<[Samples; 2]> {
    ensure(!ours_ms.is_empty() && !bare_ms.is_empty(), "the extension's benchmark gave no times")?;
    Ok([ours_ms, bare_ms].map(|times| Samples(times).times(1e-3)))
}
