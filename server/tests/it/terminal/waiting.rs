//! Reviews that wait: their signal, their notices, and their way from one reviewer to another.

use serde_json::json;

use super::*;
use crate::support::{Editor, accept, accept_edited, wait_until};

fn wait_until_kept(sandbox: &Sandbox, typed: &str) {
    let id = sandbox.json(&["status"], "")["pending"][0]["id"].as_str().unwrap().to_owned();
    wait_until("the draft is kept", || {
        String::from_utf8_lossy(&sandbox.run(&["show", &id], "").stdout).contains(typed)
    });
}

fn kill(mut pty: Pty) {
    signal(pty.child.process_id().unwrap(), Signal::KILL);
    pty.exit_code();
}

#[test]
fn an_editor_takes_over_from_a_terminal_that_was_killed_in_the_middle_of_an_edit() {
    let sandbox = Sandbox::new();
    let script = r#"echo mine >>"$1"; read -r line"#;
    let mut pty = serve(&sandbox, with_editor(&sandbox, review_command(&sandbox), script));
    let caller = propose(&sandbox, "a.txt", "one\n");
    pty.wait_for(PROMPT);
    type_line(&mut pty, "c", "see mine");
    wait_for_prompt_after(&pty, "Your comment: see mine");
    pty.send("e");
    wait_until_kept(&sandbox, "+mine");
    kill(pty);

    let mut editor = Editor::start(&sandbox);
    let shown = editor.next_review();
    let review = &shown.params["review"];
    assert_eq!((&review["draft"], &review["draft_comment"]), (&json!("one\nmine\n"), &json!("see mine")));
    editor.answer(&shown, accept_edited("one\nmine\n"));
    assert_eq!((caller.json()["status"].as_str(), sandbox.read("a.txt").as_str()), (Some("written"), "one\nmine\n"));
}

#[test]
fn a_terminal_takes_over_from_an_editor_that_was_killed() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    editor.sync();
    let caller = propose(&sandbox, "a.txt", "one\n");
    let id = editor.next_review().id().to_owned();
    let line_comments = json!([{"line": 2, "text": "here"}]);
    let draft = json!({"id": id, "text": "one\nmine\n", "comment": "why", "line_comments": line_comments});
    editor.notify("writegate/saveDraft", draft);
    wait_until_kept(&sandbox, "+mine");
    drop(editor);

    let mut pty = asked(review_command(&sandbox));
    for text in ["With your changes.", "2 +mine", "^ Your comment: here", "Your comment: why"] {
        assert!(pty.screen().contains(text), "{}", pty.screen());
    }
    pty.send("y");
    let outcome = caller.json();
    assert_eq!((outcome["status"].as_str(), sandbox.read("a.txt").as_str()), (Some("written"), "one\nmine\n"));
    assert!(outcome["comment"] == "why" && outcome.to_string().contains("here"), "{outcome}");
}

#[test]
fn a_comment_is_kept_while_it_is_being_typed() {
    let sandbox = Sandbox::new();
    let mut pty = review(&sandbox);
    let _caller = propose(&sandbox, "a.txt", "one\n");
    pty.wait_for(PROMPT);
    pty.send("c");
    pty.wait_for("Comment (");
    pty.send("half a thought");
    wait_until_kept(&sandbox, "half a thought");
    kill(pty);
    asked(review_command(&sandbox)).wait_for("Your comment: half a thought");
}

#[test]
fn it_takes_over_what_a_suspended_editor_holds() {
    let sandbox = Sandbox::new();
    let mut editor = Editor::start(&sandbox);
    editor.sync();
    let caller = propose(&sandbox, "a.txt", "one\n");
    editor.next_review();
    signal(editor.process.id(), Signal::STOP);
    let mut pty = asked(review_command(&sandbox));
    pty.send("y");
    assert_eq!((caller.json()["status"].as_str(), sandbox.read("a.txt").as_str()), (Some("written"), "one\n"));
    signal(editor.process.id(), Signal::CONT);
    editor.next_of("writegate/closeReview");
}

#[test]
fn reviews_left_for_later_or_held_elsewhere_are_listed_and_opened() {
    let sandbox = Sandbox::new();
    let mut pty = review(&sandbox);
    let a = propose(&sandbox, "a.txt", "one\n");
    pty.wait_for(PROMPT);
    pty.send("s");
    pty.wait_for("1 review left for later or held elsewhere");
    let b = propose(&sandbox, "b.txt", "two\n");
    wait_for_prompt_after(&pty, "create b.txt");

    let mut editor = Editor::start(&sandbox);
    let pending = editor.call("writegate/status", json!({}))["pending"].take();
    editor.request("writegate/openReview", json!({"id": pending[1]["id"]}));
    pty.wait_for(&format!("2 reviews left for later or held elsewhere (l lists, o opens)\n{IDLE}"));
    pty.send("l");
    pty.wait_for("2. writegate write wants to create b.txt  held by");
    type_line(&mut pty, "o", "2");
    pty.wait_for(PROMPT);
    pty.send("n");
    assert_eq!(b.json()["status"], "rejected");

    pty.wait_for(&format!("1 review left for later or held elsewhere (l lists, o opens)\n{IDLE}"));
    pty.send("o");
    pty.wait_for(PROMPT);
    pty.send("y");
    assert_eq!(a.json()["status"], "written");
}

#[test]
fn quitting_leaves_every_proposal_for_the_next_reviewer() {
    for key in [Some("q"), Some("\x03"), None] {
        let sandbox = Sandbox::new();
        let before = sandbox.tree();
        let mut pty = review(&sandbox);
        let callers = queue(&sandbox, &pty, ["a.txt", "b.txt"]);
        match key {
            Some(key) => pty.send(key),
            None => signal(pty.child.process_id().unwrap(), Signal::HUP),
        }
        assert_eq!((pty.exit_code(), sandbox.tree()), (0, before));
        let mut editor = Editor::start(&sandbox);
        for _ in &callers {
            let shown = editor.next_review();
            editor.answer(&shown, accept());
        }
        assert_eq!(callers.map(|caller| caller.json()["status"].clone()), ["written", "written"]);
    }
}

#[test]
fn notices_appear_above_the_question_as_they_arrive() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", "old\n");
    let pty = review(&sandbox);
    let [caller] = queue(&sandbox, &pty, ["a.txt"]);
    sandbox.put("a.txt", "mine\n");
    wait_for_prompt_after(&pty, "has changed");
    drop(caller);
    wait_for_prompt_after(&pty, "has left");
}

#[test]
fn a_proposal_that_went_stale_in_the_queue_says_so() {
    let sandbox = Sandbox::new();
    sandbox.put("b.txt", "old\n");
    let mut pty = review(&sandbox);
    let _callers = queue(&sandbox, &pty, ["a.txt", "b.txt"]);
    sandbox.put("b.txt", "mine\n");
    pty.send("n");
    wait_for_prompt_after(&pty, "has changed");
}

#[test]
fn a_waiting_review_rings_and_sets_the_title_until_it_is_decided() {
    let sandbox = Sandbox::new();
    let mut pty = review(&sandbox);
    let idle = pty.raw().len();
    let [caller] = queue(&sandbox, &pty, ["a\u{202e}.txt"]);
    let title = "\x1b[22;2t\x1b]2;writegate (1): writegate write wants to create a<U+202E>.txt\x1b\\";
    assert!(pty.raw()[idle..].contains(title), "{:?}", pty.raw());
    assert_eq!(pty.raw()[idle..].matches('\x07').count(), 1);
    pty.send("n");
    caller.json();
    wait_until("the title is restored", || pty.raw().contains("\x1b[23;2t"));

    let _callers = queue(&sandbox, &pty, ["b.txt"]);
    pty.send("q");
    pty.wait_for("Stopped reviewing");
    assert_eq!(["\x1b[22;2t", "\x1b[23;2t"].map(|code| pty.raw().matches(code).count()), [2, 2]);
}
