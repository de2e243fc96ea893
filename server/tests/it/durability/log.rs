//! `writegate log` and `writegate show`.

use serde_json::{Value, json};

use super::{entries, id, part, printed, write, written};
use crate::support::{Editor, Sandbox, accept_edited, reject, write_params};

#[test]
fn every_proposal_is_recorded_with_who_asked_and_who_decided() {
    let sandbox = Sandbox::with_config("auto_approve = ['*.md']");
    let start = jiff::Timestamp::now();
    let by_rule = write(&sandbox, "a.md", "a\n");
    let mut editor = Editor::start(&sandbox);
    let edited = editor.call_reviewing("write_to_file", write_params("b.txt", "agent\n"), |_| accept_edited("mine\n"));
    let rejected = editor.call_reviewing("write_to_file", write_params("b.txt", "no\n"), |_| reject());
    let refused = editor.call("write_to_file", write_params(".git/config", "x\n"));

    let log = entries(&sandbox);
    let facts = |entry: &Value| json!(["id", "status", "path", "caller"].map(|name| &entry[name]));
    let expected = json!([
        [id(&refused), "refused", ".git/config", "The editor"],
        [id(&rejected), "rejected", "b.txt", "The editor"],
        [id(&edited), "written", "b.txt", "The editor"],
        [by_rule, "written", "a.md", "writegate write"],
    ]);
    assert_eq!(log.iter().map(facts).collect::<Value>(), expected);
    assert_eq!(log[1]["decided_by"], "the user, in the editor");
    assert!(log[3]["decided_by"].as_str().unwrap().contains("*.md"));
    assert!((start..jiff::Timestamp::now()).contains(&log[3]["time"].as_str().unwrap().parse().unwrap()));

    let texts = json!({"before": null, "after": "mine\n", "proposed": "agent\n", "typed": "mine\n", "unsaved": null});
    assert_eq!(sandbox.json(&["show", id(&edited)], "")["texts"], texts);
    let shown = printed(&sandbox, &["show", &format!(" {} ", id(&rejected).to_uppercase())]);
    for part in ["rejected", "b.txt", "The editor", "not written", "mine", "no"] {
        assert!(shown.contains(part), "{part} is not in {shown}");
    }
    assert!(!shown.contains("Ask what they want"), "advice for the model: {shown}");
}

#[test]
fn log_lists_this_workspace_or_a_file_or_a_folder() {
    let sandbox = Sandbox::unattended();
    let [a, b, c] = ["src/a.txt", "src/b.txt", "src2/c.txt"].map(|name| write(&sandbox, name, "x\n"));
    let outside = sandbox.root.join("outside");
    let other = written(&sandbox.json(&["write", "../outside/d.txt", "--workspace", outside.to_str().unwrap()], "x\n"));
    std::fs::remove_file(sandbox.ws.join("src/b.txt")).unwrap();
    let cases = [
        (&[][..], vec![&c, &b, &a]),
        (&["--all"], vec![&other, &c, &b, &a]),
        (&["-n", "1"], vec![&c]),
        (&["src"], vec![&b, &a]),
        (&["./src/../src/"], vec![&b, &a]),
        (&["src/a.txt"], vec![&a]),
        (&["src/b.txt"], vec![&b]),
    ];
    for (args, expected) in cases {
        let text = printed(&sandbox, &[&["log"], args].concat());
        assert_eq!(text.lines().map(|line| &line[..a.len()]).collect::<Vec<_>>(), expected, "{args:?}");
    }
    assert!(printed(&sandbox, &["log", "none.txt"]).starts_with("No proposals"));
}

#[test]
fn show_gives_a_preview_its_diff_and_names_what_is_missing() {
    let sandbox = Sandbox::unattended();
    let path = sandbox.put("a.txt", "old\n");
    let call = json!({"name": "file_write", "arguments": {"path": path, "content": "new\n"}});
    let preview = sandbox.json(&["call"], call.to_string());
    assert!(printed(&sandbox, &["show", id(&preview)]).contains("-old\n+new"));
    for (args, said) in
        [(&["show", "nosuch"][..], "no entry nosuch"), (&["show", id(&preview), "--part", "after"], "no after")]
    {
        let output = sandbox.run(args, "");
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(said),
            "{output:?}"
        );
    }
}

#[test]
fn a_file_that_has_come_to_be_ignored_is_not_read_out() {
    let sandbox = Sandbox::unattended();
    let path = sandbox.put("a.txt", "swordfish\n");
    let call = json!({"name": "file_write", "arguments": {"path": path, "content": "new\n"}});
    let preview = sandbox.json(&["call"], call.to_string());
    let write = write(&sandbox, "a.txt", "new\n");
    assert_eq!(part(&sandbox, &write, "before"), b"swordfish\n");
    sandbox.put(".kilocodeignore", "a.txt\n");
    let commands: [&[&str]; 6] = [
        &["log", "--json"],
        &["show", id(&preview)],
        &["show", id(&preview), "--json"],
        &["show", &write],
        &["show", &write, "--json"],
        &["show", &write, "--part", "before"],
    ];
    for args in commands {
        let output = sandbox.run(args, "");
        assert!(!String::from_utf8_lossy(&output.stdout).contains("swordfish"), "{args:?}");
        assert_eq!(output.status.success(), args[0] == "log", "{args:?}");
    }
}

#[test]
fn text_from_an_agent_can_not_steer_the_terminal() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    let answer = json!({"review": {"decision": "rejected", "comment": "no\x1b[2J"}});
    let outcome =
        editor.call_reviewing("write_to_file", write_params("a.txt", "\x1b]0;title\x07\n"), |_| answer.clone());
    let shown = printed(&sandbox, &["show", id(&outcome)]);
    assert!(shown.contains("no^[[2J") && shown.contains("]0;title") && !shown.contains(['\x1b', '\x07']), "{shown:?}");
}
