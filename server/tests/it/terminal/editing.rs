//! Changing a proposal: hunk by hunk, and in an editor.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use rustix::process::Signal;

use super::*;
use crate::support::wait_until;

const EDITED: &str = "With your changes.";
const OLD: &str = "a\nb\nc\nd\ne\nf\ng\nh\ni\n";
/// Three hunks, each one line from the next.
const NEW: &str = "e\nF\ng\nH\nH\ni\n";

fn draft(sandbox: &Sandbox) -> PathBuf {
    fs::read_to_string(sandbox.state.join("draft")).unwrap().into()
}

fn edit(sandbox: &Sandbox, content: &str, script: &str) -> Pty {
    let mut pty = asked(with_editor(sandbox, one_call(sandbox, &["write", "a.txt"], content), script));
    pty.send("e");
    pty
}

fn pick(pty: &mut Pty, keys: &str) {
    pty.send("p");
    for (index, key) in keys.chars().enumerate() {
        wait_for_prompt_after(pty, &format!("Hunk {} of 3", index + 1));
        pty.send(&key.to_string());
    }
}

#[test]
fn only_the_kept_hunks_are_written() {
    let cases =
        [("nyn", "a\nb\nc\nd\ne\nF\ng\nh\ni\n"), ("na", "a\nb\nc\nd\ne\nF\ng\nH\nH\ni\n"), ("yd", "e\nf\ng\nh\ni\n")];
    let sandbox = Sandbox::new();
    let mut pty = review(&sandbox);
    for (keys, expected) in cases {
        let name = format!("{keys}.txt");
        sandbox.put(&name, OLD);
        let caller = propose(&sandbox, &name, NEW);
        wait_for_prompt_after(&pty, &format!("modify {name}"));
        pick(&mut pty, keys);
        pty.wait_for_screen("the result", |screen| {
            screen.rfind(EDITED) > screen.rfind("Hunk") && screen.contains(PROMPT)
        });
        assert_eq!(sandbox.read(&name), OLD);
        pty.send("y");
        assert!(caller.json()["user_edits"].is_string());
        assert_eq!(sandbox.read(&name), expected);
    }
}

#[test]
fn keeping_no_hunk_rejects() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", OLD);
    let mut pty = write(&sandbox, "a.txt", NEW);
    pick(&mut pty, "nd");
    assert_eq!(outcome(&sandbox, &mut pty)["status"], "rejected");
    assert_eq!(sandbox.read("a.txt"), OLD);
}

#[test]
fn going_back_or_undoing_gives_the_whole_proposal() {
    for keys in ["nq", "yd"] {
        let sandbox = Sandbox::new();
        sandbox.put("a.txt", OLD);
        let mut pty = write(&sandbox, "a.txt", NEW);
        pick(&mut pty, keys);
        if keys == "yd" {
            wait_for_prompt_after(&pty, EDITED);
            pty.send("u");
        }
        wait_until("the whole diff is back", || pty.raw().matches("a.txt  +3 -6").count() == 2);
        pty.wait_for(PROMPT);
        pty.send("y");
        assert_eq!(outcome(&sandbox, &mut pty)["user_edits"], Value::Null);
        assert_eq!(sandbox.read("a.txt"), NEW);
    }
}

#[test]
fn the_editor_has_the_terminal_and_a_private_draft() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    let mut pty = edit(&sandbox, "one\n", r#"echo editing; read -r line; echo "$line" >>"$1""#);
    pty.wait_for("editing");
    let draft = draft(&sandbox);
    assert!(draft.ends_with("a.txt") && !draft.starts_with(&sandbox.ws));
    assert_eq!(draft.parent().unwrap().metadata().unwrap().permissions().mode() & 0o777, 0o700);
    pty.send("you\n");
    wait_for_prompt_after(&pty, "2 +you");
    assert_eq!(sandbox.tree(), before);
    pty.send("y");
    assert!(outcome(&sandbox, &mut pty)["user_edits"].as_str().unwrap().contains("+you"));
    assert_eq!(sandbox.read("a.txt"), "one\nyou\n");
    assert!(!draft.parent().unwrap().exists());
}

#[test]
fn what_an_editor_adds_unasked_is_dropped_and_a_failure_loses_nothing() {
    for (content, script, expected) in [
        ("one\n", r#"printf '\357\273\277one\r\ntwo\r\n' >"$1""#, "one\ntwo\n"),
        ("one", r#"printf 'one\ntwo\n' >"$1""#, "one\ntwo"),
        ("one", r#"printf 'one\ntwo\n\n' >"$1""#, "one\ntwo\n"),
        ("one\r\n", r#"echo two >>"$1""#, "one\r\ntwo\r\n"),
        ("one\n", r#"echo two >"$1.new"; mv "$1.new" "$1""#, "two\n"),
        ("one\n", r#"echo two >>"$1"; exit 3"#, "one\ntwo\n"),
    ] {
        let sandbox = Sandbox::new();
        let mut pty = edit(&sandbox, content, script);
        wait_for_prompt_after(&pty, EDITED);
        pty.send("y");
        assert_eq!((pty.exit_code(), sandbox.read("a.txt").as_str()), (0, expected), "{script}");
    }
}

#[test]
fn an_editor_that_changes_nothing_or_is_missing_is_explained() {
    for (script, message) in [(r#"printf 'one\r\n' >"$1""#, "The editor changed nothing"), ("no-such-editor", "failed")]
    {
        let sandbox = Sandbox::new();
        let mut pty = edit(&sandbox, "one", script);
        wait_for_prompt_after(&pty, message);
        pty.send("y");
        assert_eq!(outcome(&sandbox, &mut pty)["user_edits"], Value::Null);
        assert_eq!(sandbox.read("a.txt"), "one");
    }
}

#[test]
fn a_draft_that_is_not_utf8_is_shown_and_can_be_mended() {
    let sandbox = Sandbox::new();
    let script = r#"if grep -q caf "$1"; then iconv -f latin1 -t utf-8 "$1" >"$1.new"; mv "$1.new" "$1"
        else printf 'caf\351\n' >>"$1"; fi"#;
    let mut pty = edit(&sandbox, "one\n", script);
    wait_for_prompt_after(&pty, "+caf");
    assert!(pty.screen().contains("not UTF-8"), "{}", pty.screen());
    pty.send("e");
    wait_for_prompt_after(&pty, "+café");
    pty.send("y");
    assert_eq!((pty.exit_code(), sandbox.read("a.txt").as_str()), (0, "one\ncafé\n"));
}

#[test]
fn a_hunk_is_split() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", "let a = 1\n");
    let mut pty = write(&sandbox, "a.txt", "let a = 2\nprint(a)\n");
    pty.send("p");
    for (shown, key) in [("Hunk 1 of 1", "s"), ("Hunk 1 of 2", "y"), ("Hunk 2 of 2", "n"), (EDITED, "y")] {
        wait_for_prompt_after(&pty, shown);
        pty.send(key);
    }
    assert_eq!((pty.exit_code(), sandbox.read("a.txt").as_str()), (0, "let a = 2\n"));
}

#[test]
fn the_text_is_taken_as_sent() {
    let sandbox = Sandbox::new();
    let sent = "```python\na = 1\n```\n";
    let mut pty = write(&sandbox, "a.py", sent);
    pty.send("t");
    wait_for_prompt_after(&pty, "1 +```python");
    pty.send("y");
    assert_eq!((pty.exit_code(), sandbox.read("a.py").as_str()), (0, sent));
}

#[test]
fn history_keeps_edits_after_ctrl_c() {
    let sandbox = Sandbox::new();
    let mut pty = edit(&sandbox, "one\n", r#"echo precious >>"$1""#);
    wait_for_prompt_after(&pty, EDITED);
    pty.send("\x03");
    let id = outcome(&sandbox, &mut pty)["review_id"].as_str().unwrap().to_owned();
    pty.wait_for(&format!("are kept: writegate show {id}"));
    assert!(String::from_utf8(sandbox.run(&["show", &id], "").stdout).unwrap().contains("precious"));
    assert!(!sandbox.ws.join("a.txt").exists());
}

#[test]
fn a_withdrawal_neither_waits_for_the_editor_nor_loses_its_text() {
    let sandbox = Sandbox::new();
    let script = r#"echo early >>"$1"; echo editing; read -r line; echo "$line" >>"$1""#;
    let mut pty = serve(&sandbox, with_editor(&sandbox, review_command(&sandbox), script));
    let mut caller = propose(&sandbox, "a.txt", "one\n");
    pty.wait_for(PROMPT);
    pty.send("e");
    pty.wait_for("editing");
    signal(caller.child().id(), Signal::INT);
    let outcome = caller.json();
    assert_eq!(outcome["status"], "cancelled");
    let show = || sandbox.run(&["show", outcome["review_id"].as_str().unwrap()], "").stdout;
    wait_until("history has the saved text", || String::from_utf8(show()).unwrap().contains("early"));

    pty.send("late\n");
    pty.wait_for(IDLE);
    wait_until("history has the later text", || String::from_utf8(show()).unwrap().contains("+late"));
    assert!(!draft(&sandbox).exists());
    assert!(!sandbox.ws.join("a.txt").exists());
}

#[test]
fn a_call_that_is_interrupted_in_the_middle_of_an_edit_keeps_what_is_saved_afterwards() {
    let sandbox = Sandbox::new();
    let mut pty = edit(&sandbox, "one\n", r#"echo editing; read -r line; echo "$line" >>"$1""#);
    pty.wait_for("editing");
    signal(pty.child.process_id().unwrap(), Signal::TERM);
    pty.send("late\n");
    let outcome = outcome(&sandbox, &mut pty);
    assert_eq!(outcome["status"], "cancelled");
    let shown = sandbox.run(&["show", outcome["review_id"].as_str().unwrap()], "").stdout;
    assert!(String::from_utf8(shown).unwrap().contains("+late"));
}
