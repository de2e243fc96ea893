//! Emacs with Eglot, and no plugin.

use super::{NEW, OLD, expect_set_without_second_file, manual_blocks, propose, propose_set, workspace};
use crate::support::{Pty, Sandbox};

fn start(sandbox: &Sandbox) -> Pty {
    // Without it, the editor would look for the project's root above the sandbox.
    sandbox.put(".git/HEAD", "");
    // Compiling in the background only takes time, and lock files would count as changes to the workspace.
    let quiet =
        "(setq native-comp-jit-compilation nil create-lockfiles nil make-backup-files nil auto-save-default nil)";
    sandbox.put("../home/.emacs.d/early-init.el", quiet);
    sandbox.put("../home/.emacs.d/init.el", manual_blocks("emacs", "elisp").concat());
    sandbox.put("a.txt", OLD);
    let mut emacs = Pty::spawn(Pty::command(sandbox, &["emacs", "-nw", "--no-splash", "a.txt"]), 50, 120);
    emacs.wait_for("three");
    emacs.send("\x1bxwritegate\r");
    emacs.wait_for("[eglot:ws]");
    emacs
}

fn shows(screen: &str, line: &str) -> bool {
    screen.lines().any(|shown| shown.trim() == line)
}

fn run_code_action(emacs: &mut Pty, title: &str) {
    emacs.send("\x1bxeglot-code-actions\r");
    emacs.wait_for("Pick an action");
    emacs.send(&format!("{title}\t\r"));
}

/// Outside the diff, the menu only leads to it.
fn accept_from_outside(emacs: &mut Pty) {
    emacs.send("\x1bxeglot-code-actions\r");
    emacs.wait_for("Pick an action (default Show diff: a.txt");
    emacs.send("Accept\t");
    emacs.wait_for("No match");
    emacs.send("\x01\x0b\r");
    emacs.wait_for("Decide with");
    run_code_action(emacs, "Accept:");
}

#[test]
fn decides_one_proposal_after_another_in_one_buffer() {
    let sandbox = Sandbox::new();
    let mut emacs = start(&sandbox);
    let before = workspace(&sandbox);
    let call = propose(&sandbox, "a.txt", NEW);
    emacs.wait_for("+FIVE");
    assert_eq!(workspace(&sandbox), before);
    emacs.send("\x18o");
    run_code_action(&mut emacs, "Accept:");
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), NEW);
    emacs.wait_for_screen("the buffer, reloaded", |screen| shows(screen, "FIVE") && !screen.contains(":**-"));
    emacs.wait_for("No proposal is on show");

    let before = workspace(&sandbox);
    let local_variables = "fresh\nLocal Variables:\neval: (message \"ran\")\nEnd:\n";
    let call = propose(&sandbox, "new/b.txt", local_variables);
    emacs.wait_for("+fresh");
    emacs.send("\x1bxwritegate-comment\rNot here.\r");
    emacs.wait_for("# Your comment: Not here.");
    run_code_action(&mut emacs, "Reject:");
    let outcome = call.json();
    assert_eq!((&outcome["status"], &outcome["comment"]), (&"rejected".into(), &"Not here.".into()));
    assert_eq!(workspace(&sandbox), before);
    assert!(!emacs.raw().contains("may not be safe") && !emacs.raw().contains("writegate.review<"));
}

#[test]
fn unread_changes_are_reached_undone_and_kept() {
    let sandbox = Sandbox::new();
    sandbox.put("b.c", "old\n");
    let mut emacs = start(&sandbox);
    emacs.send("\x1bxwritegate-afterwards\r");
    emacs.wait_for("Revoke it");
    assert_eq!(propose(&sandbox, "b.c", "fresh\n").json()["status"], "written");
    assert_eq!(propose(&sandbox, "a.txt", NEW).json()["status"], "written");
    emacs.wait_for_screen("the marks", |screen| screen.contains("FIVE") && screen.contains("[0 0 2]"));
    emacs.send("\x1bxflymake-goto-next-error\r");
    emacs.wait_for("Was: two");
    run_code_action(&mut emacs, "Undo this");
    emacs.wait_for_screen("the undo", |screen| shows(screen, "two"));
    assert_eq!(sandbox.read("a.txt"), OLD.replace("five", "FIVE"));

    // No server has this buffer.
    emacs.send("\x18\x06b.c\r");
    emacs.wait_for("(C/");
    emacs.send("\x1bxwritegate-unread\r");
    emacs.wait_for("+fresh");
    run_code_action(&mut emacs, "Keep all changes in");
    emacs.wait_for("Nothing in this list is unread");
    assert_eq!(sandbox.json(&["status"], "")["unread"], serde_json::json!([]));
}

#[test]
fn forty_files_are_read_trimmed_and_accepted_at_once() {
    let sandbox = Sandbox::new();
    let mut emacs = start(&sandbox);
    let call = propose_set(&sandbox);
    for text in ["Summary: Renew the files", "[x] RENAME before.txt to after.txt", "[x] DELETE gone.txt"] {
        emacs.wait_for(text);
    }
    emacs.send("\x18o\x13f02.txt\r");
    run_code_action(&mut emacs, "Leave out: f02.txt");
    emacs.wait_for("f02.txt, LEFT OUT");
    // In the mode line, since the server's message about the redrawn diff may yet replace one in the echo area.
    emacs.send("\x1b:(setq global-mode-string (format \"colours: %s\" font-lock-mode))\r");
    emacs.wait_for("colours: t");
    run_code_action(&mut emacs, "Accept: 39 of 40 files");
    expect_set_without_second_file(&sandbox, call);
}

#[test]
fn a_proposal_takes_no_keys_and_keeps_a_buffers_unsaved_text() {
    let sandbox = Sandbox::new();
    let mut emacs = start(&sandbox);
    let new = OLD.replace("five", "FIVE");
    let call = propose(&sandbox, "a.txt", &new);
    emacs.wait_for("+FIVE");
    emacs.send("mine ");
    emacs.wait_for("mine one");
    assert_eq!(sandbox.read("a.txt"), OLD);

    accept_from_outside(&mut emacs);
    assert_eq!(call.json()["status"], "written");
    assert_eq!(sandbox.read("a.txt"), format!("mine {new}"));
    // Before Emacs 30, Eglot asks before any edit.
    emacs.wait_for_screen("the edit", |screen| shows(screen, "FIVE") || screen.contains("Proceed?"));
    if emacs.screen().contains("Proceed?") {
        emacs.send("y");
    }
    emacs.wait_for_screen("the buffer, updated", |screen| shows(screen, "mine one") && shows(screen, "FIVE"));
    emacs.send("\x18omore \x18\x13");
    emacs.wait_for("Save anyway?");
    emacs.send("yes\r");
    emacs.wait_for("really edit the buffer?");
    emacs.send("y");
    emacs.wait_for("Wrote /");
    assert_eq!(sandbox.read("a.txt"), format!("mine more {new}"));
}
