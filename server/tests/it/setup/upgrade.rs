//! What version 0.1.0 set up, from `fixtures/setup/0.1/`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use super::{read_json, set_up, unattended};
use crate::support::{BINARY, Sandbox, Tree};

#[derive(Deserialize)]
struct Earlier {
    args: String,
    before: BTreeMap<String, String>,
    after: BTreeMap<String, String>,
}

fn read_case(name: &str) -> Earlier {
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/setup/0.1").join(name);
    serde_json::from_slice(&fs::read(file).unwrap()).unwrap()
}

fn machine_with(files: &BTreeMap<String, String>) -> Sandbox {
    let sandbox = Sandbox::unattended();
    let paths = [
        ("$COMMAND", Path::new(BINARY)),
        ("$WRITEGATE_HOME", &sandbox.state),
        ("$PROJECT", &sandbox.ws),
        ("$HOME", &sandbox.home),
    ];
    let fill = |text: &str| {
        paths.iter().fold(text.to_owned(), |text, (name, path)| text.replace(name, path.to_str().unwrap()))
    };
    for (path, text) in files {
        sandbox.put(&fill(path), fill(text));
    }
    sandbox
}

/// The files with no spaces in them. The receipt restores those too, but by offsets, which these paths have moved.
fn files(tree: Tree) -> BTreeMap<String, String> {
    let files = tree.into_iter().filter(|(_, bytes)| bytes != b"<folder>");
    files.map(|(name, bytes)| (name, String::from_utf8(bytes).unwrap().split_whitespace().collect())).collect()
}

fn check(name: &str) {
    let Earlier { args, before, after } = read_case(name);
    let original = files(machine_with(&before).tree());
    let sandbox = machine_with(&after);
    set_up(&sandbox, &format!("{args} --remove"));
    assert_eq!(files(sandbox.tree()), original, "{name}");

    let sandbox = machine_with(&after);
    let report = sandbox.json(&["doctor"], "");
    assert_eq!(report["agents"][0]["way"], "mcp", "{name}");
    // Codex was never gated.
    assert_eq!(report["problems"] == json!([]), !args.contains("codex"), "{name}: {report}");

    let said = set_up(&sandbox, &args);
    assert!(!said.contains("A rule of yours"), "{name}: {said}");
    assert!(unattended(&sandbox, &args).1.contains("already set up"), "{name}");
    let agent = sandbox.json(&["doctor"], "")["agents"][0].take();
    let stays_on_mcp = matches!(args.as_str(), "cline" | "roo");
    assert_eq!((agent["way"] == "mcp", agent["own_writes_off"] == true), (stays_on_mcp, args == "cline"), "{name}");
    set_up(&sandbox, &format!("{args} --remove"));
    assert_eq!(files(sandbox.tree()), original, "{name}");
}

#[test]
fn each_earlier_set_up_is_sound_upgrades_and_is_taken_back() {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/setup/0.1")).unwrap();
    let names: Vec<_> = folder.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    assert!(names.len() >= 7);
    std::thread::scope(|scope| names.iter().for_each(|name| drop(scope.spawn(move || check(name)))));
}

#[test]
fn an_upgrade_with_no_receipt_turns_the_tools_back_on() {
    let mut case = read_case("claude-project.json");
    case.after.remove("$WRITEGATE_HOME/setup.json");
    let sandbox = machine_with(&case.after);
    set_up(&sandbox, "claude");
    let settings: Value = read_json(sandbox.ws.join(".claude/settings.local.json"));
    assert_eq!(settings["permissions"]["deny"], json!(["Read(.env)"]));
}
