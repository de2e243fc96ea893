//! What versions 0.1.0 and 0.2.0 set up, from `fixtures/setup/`.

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
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/setup").join(name);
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
    let stays_on_mcp = matches!(args.as_str(), "cline" | "roo");
    assert_eq!(report["agents"][0]["way"] == "mcp", name.starts_with("0.1"), "{name}");
    assert_eq!(report["agents"][0]["records_commands"], false, "{name}");
    // Version 0.1 never gated Codex.
    let problem = if name.starts_with("0.1/codex") { "without review" } else { "records no commands" };
    assert_eq!(report["problems"].to_string().contains(problem), !stays_on_mcp, "{name}: {report}");

    let said = set_up(&sandbox, &args);
    assert!(!said.contains("A rule of yours") && !said.contains("an older"), "{name}: {said}");
    assert!(unattended(&sandbox, &args).1.contains("already set up"), "{name}");
    let agents = sandbox.json(&["doctor"], "")["agents"].take();
    let agent = &agents[0];
    assert_eq!((agent["way"] == "mcp", agent["own_writes_off"] == true), (stays_on_mcp, args == "cline"), "{name}");
    assert!(
        agents[1].is_null() && (agent["scope"] == "user") == (args.contains("--user") || args == "cline"),
        "{name}"
    );
    let in_project = |files: BTreeMap<String, String>| {
        files
            .into_iter()
            .filter(|(name, _)| name.starts_with("ws/") && !name.starts_with("ws/.git/"))
            .collect::<Vec<_>>()
    };
    assert!(stays_on_mcp || in_project(files(sandbox.tree())) == in_project(original.clone()), "{name}");
    set_up(&sandbox, &format!("{args} --remove"));
    assert_eq!(files(sandbox.tree()), original, "{name}");
}

fn check_all(version: &str) {
    let folder = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures/setup").join(version)).unwrap();
    let names: Vec<_> = folder.map(|entry| format!("{version}/{}", entry.unwrap().file_name().display())).collect();
    assert!(names.len() >= 7);
    std::thread::scope(|scope| names.iter().for_each(|name| drop(scope.spawn(move || check(name)))));
}

#[test]
fn each_set_up_of_version_0_1_upgrades_and_is_taken_back() {
    check_all("0.1");
}

#[test]
fn each_set_up_of_version_0_2_upgrades_and_is_taken_back() {
    check_all("0.2");
}

#[test]
fn a_projects_set_up_does_not_narrow_an_earlier_one_for_all_projects() {
    for name in ["0.1/claude-user.json", "0.2/claude-user.json", "0.2/kilo-user.json"] {
        let case = read_case(name);
        let (sandbox, agent) = (machine_with(&case.after), case.args.trim_end_matches(" --user"));
        assert!(unattended(&sandbox, &format!("{agent} --remove")).1.contains("is not set up for"), "{name}");
        set_up(&sandbox, agent);
        set_up(&sandbox, &format!("{agent} --remove"));
        let report = sandbox.json(&["doctor", "--workspace", "../outside"], "");
        assert_eq!(
            (&report["agents"][0]["records_commands"], &report["problems"]),
            (&json!(true), &json!([])),
            "{name}"
        );
    }
}

#[test]
fn an_upgrade_leaves_codexs_hooks_for_all_projects_as_it_has_trusted_them() {
    let sandbox = machine_with(&read_case("0.2/codex-user-comments.json").after);
    let hooks = || read_json(sandbox.home.join(".codex/hooks.json"))["hooks"].take();
    let before = hooks();
    set_up(&sandbox, "codex --user");
    let after = hooks();
    for (event, groups) in before.as_object().unwrap() {
        assert!(after[event].as_array().unwrap().starts_with(groups.as_array().unwrap()), "{event}: {after}");
    }
    assert!(after["PreToolUse"].to_string().contains("Bash"));
}

#[test]
fn with_no_receipt_gemini_is_not_left_writing_unasked() {
    let mut case = read_case("0.2/gemini-project.json");
    case.after.remove("$WRITEGATE_HOME/setup.json");
    for args in ["gemini", "gemini --remove"] {
        let sandbox = machine_with(&case.after);
        set_up(&sandbox, args);
        let left = sandbox.read(".gemini/settings.json");
        assert!(!left.contains("writegate") && !left.contains("write_file"), "{left}");
    }
}

#[test]
fn doctor_counts_an_earlier_set_up_only_where_the_agent_reads_it() {
    let sandbox = machine_with(&read_case("0.2/gemini-project.json").after);
    sandbox.put("sub/a", "");
    assert_eq!(sandbox.json(&["doctor", "--workspace", "sub"], "")["agents"], json!([]));
}

#[test]
fn a_committed_denial_with_no_plugin_is_named_and_set_up_clears_it() {
    let mut case = read_case("0.2/kilo-comments.json");
    case.after.retain(|path, _| path.ends_with("kilo.jsonc"));
    let sandbox = machine_with(&case.after);
    let problems = || sandbox.json(&["doctor"], "")["problems"].to_string();
    assert!(problems().contains("denies every edit"), "{}", problems());
    set_up(&sandbox, "kilo");
    assert!(problems() == "[]" && !sandbox.read(".kilo/kilo.jsonc").contains("***"), "{}", problems());
}

#[test]
fn an_upgrade_with_no_receipt_turns_the_tools_back_on() {
    let mut case = read_case("0.1/claude-project.json");
    case.after.remove("$WRITEGATE_HOME/setup.json");
    let sandbox = machine_with(&case.after);
    set_up(&sandbox, "claude");
    let settings: Value = read_json(sandbox.ws.join(".claude/settings.local.json"));
    assert_eq!(settings["permissions"]["deny"], json!(["Read(.env)"]));
}

#[test]
fn the_notice_that_an_older_set_up_records_no_commands_names_the_workspace() {
    let sandbox = machine_with(&read_case("0.2/claude-project.json").after);
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "prompt_id": "p", "cwd": sandbox.ws, "tool_name": "Write",
        "tool_use_id": "1", "tool_input": {"file_path": sandbox.ws.join("a.txt"), "content": "x\n"},
    });
    sandbox.run(&["hook", "claude"], event.to_string());
    let (status, ws) = (String::from_utf8(sandbox.run(&["status"], "").stdout).unwrap(), sandbox.ws.display());
    assert!(status.contains(&format!("{ws}  The agent's commands in {ws} were not recorded")), "{status}");
}
