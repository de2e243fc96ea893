//! The file and its buffer change while a review is open. Simpler cases are in `fixtures/cases/durability.toml`.

use std::fs;

use serde_json::{Value, json};

use super::{entries, id, message, part, written};
use crate::support::{Editor, Sandbox, Shown, accept, accept_edited, reject, write_params};

const FILE: &str = "a.txt";
const SAVED: &str = "1\n2\n3\n4\n5\n";

/// An editor that has the file open.
fn open() -> (Sandbox, Editor, String) {
    let sandbox = Sandbox::new();
    sandbox.put(FILE, SAVED);
    let (mut editor, uri) = (Editor::start(&sandbox), sandbox.uri(FILE));
    editor.open(&uri, SAVED);
    (sandbox, editor, uri)
}

fn propose(editor: &mut Editor, content: &str) -> (u64, Shown) {
    (editor.request("write_to_file", write_params(FILE, content)), editor.next_review())
}

fn decide(editor: &mut Editor, (request, shown): (u64, Shown), answer: Value) -> Value {
    editor.answer(&shown, answer);
    editor.result(request)
}

#[test]
fn typing_well_apart_during_the_review_is_merged() {
    let (sandbox, mut editor, uri) = open();
    let review = propose(&mut editor, "agent\n2\n3\n4\n5\n");
    editor.change(&uri, 2, "1\n2\n3\n4\nmine\n");
    let outcome = decide(&mut editor, review, accept_edited("edited\n2\n3\n4\n5\n"));
    assert!(outcome["merged"] == true && message(&outcome).contains("merged"), "{outcome}");
    assert_eq!(sandbox.read(FILE), "edited\n2\n3\n4\nmine\n");
    assert_eq!(editor.writes[0]["buffer"], json!({"before": "1\n2\n3\n4\nmine\n", "after": sandbox.read(FILE)}));
}

#[test]
fn typing_close_by_is_shown_again_merged_with_the_persons_edits() {
    let (sandbox, mut editor, uri) = open();
    let (request, first) = propose(&mut editor, "agent\n2\n3\n4\n5\n");
    editor.change(&uri, 2, "1\n2\nmine\n4\n5\n");
    editor.answer(&first, accept_edited("agent\n2\n3\n4\nedited\n"));
    let again = editor.next_review();
    assert_eq!((again.id(), again.base()), (first.id(), "1\n2\nmine\n4\n5\n"));
    assert_eq!((&*again.proposal(), &*sandbox.read(FILE)), ("agent\n2\nmine\n4\nedited\n", SAVED));

    let outcome = decide(&mut editor, (request, again), accept());
    assert_eq!((&outcome["merged"], &*sandbox.read(FILE)), (&json!(true), "agent\n2\nmine\n4\nedited\n"));
    let edits = outcome["user_edits"].as_str().unwrap();
    assert!(edits.contains("-5\n+edited") && !edits.contains("+mine"), "{edits}");
}

#[test]
fn typing_in_the_same_lines_is_a_conflict_and_the_edited_proposal_is_kept() {
    let (sandbox, mut editor, uri) = open();
    let review = propose(&mut editor, "agent\n2\n3\n4\n5\n");
    editor.change(&uri, 2, "mine\n2\n3\n4\n5\n");
    let outcome = decide(&mut editor, review, accept_edited("edited\n2\n3\n4\n5\n"));
    assert_eq!(outcome["status"], "conflict");
    assert!(outcome["diff"].as_str().unwrap().contains("-1\n+mine\n"), "{outcome}");
    assert!(message(&outcome).contains(&format!("writegate show {}", id(&outcome))));
    assert_eq!((sandbox.read(FILE).as_str(), editor.writes.len()), (SAVED, 0));
    drop(editor);
    assert_eq!(part(&sandbox, id(&outcome), "typed"), b"edited\n2\n3\n4\n5\n");
}

#[test]
fn an_edited_proposal_is_kept_when_the_file_has_become_read_only_or_it_is_rejected() {
    let (sandbox, mut editor, _) = open();
    let [first, second] = ["a\n", "b\n"].map(|content| propose(&mut editor, content));
    let mut permissions = fs::metadata(sandbox.ws.join(FILE)).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.ws.join(FILE), permissions).unwrap();
    let refused = decide(&mut editor, first, accept_edited("mine\n"));
    let rejected = decide(&mut editor, second, json!({"review": {"decision": "rejected", "text": "mine\n"}}));
    assert_eq!((&refused["reason"], &rejected["status"]), (&json!("read_only"), &json!("rejected")));
    for outcome in [refused, rejected] {
        assert_eq!(part(&sandbox, id(&outcome), "typed"), b"mine\n");
    }
    assert_eq!(sandbox.read(FILE), SAVED);
}

#[test]
fn replaced_unsaved_text_is_shown_going_and_history_keeps_it() {
    let (sandbox, mut editor, uri) = open();
    editor.change(&uri, 2, "mine\n2\n3\n4\nmine too\n");
    let review = propose(&mut editor, "agent\n2\n3\n4\n5\n");
    assert_eq!((review.1.base(), &*review.1.proposal()), ("mine\n2\n3\n4\nmine too\n", "agent\n2\n3\n4\nmine too\n"));
    let id = written(&decide(&mut editor, review, accept()));
    assert_eq!(part(&sandbox, &id, "unsaved"), b"mine\n2\n3\n4\nmine too\n");
    assert_eq!(part(&sandbox, &id, "before"), SAVED.as_bytes());
}

#[test]
fn rejecting_leaves_the_buffer_alone() {
    let (sandbox, mut editor, uri) = open();
    editor.change(&uri, 2, "mine\n");
    let review = propose(&mut editor, "agent\n");
    assert_eq!(decide(&mut editor, review, reject())["status"], "rejected");
    assert!(editor.unread("workspace/applyEdit").is_empty() && editor.writes.is_empty());
    assert_eq!(sandbox.read(FILE), SAVED);
    assert_eq!(propose(&mut editor, "again\n").1.base(), "mine\n");
}

#[test]
fn a_buffer_that_is_only_out_of_date_is_not_unsaved_text() {
    let (sandbox, mut editor, _) = open();
    editor.sync();
    sandbox.put(FILE, "another branch\n");
    let (_, shown) = propose(&mut editor, "agent\n");
    assert_eq!((shown.base(), &shown.params["review"]["warnings"]), ("another branch\n", &json!([])));
}

#[test]
fn typing_next_to_a_change_that_the_editor_reloaded_silently_is_no_clash() {
    let (sandbox, mut editor, uri) = open();
    editor.sync();
    sandbox.put(FILE, "git\n2\n3\n4\n5\n");
    editor.change(&uri, 2, "git\n2\n3\n4\n5\n");
    editor.change(&uri, 3, "git\nmine\n2\n3\n4\n5\n");
    assert_eq!(propose(&mut editor, "git\n2\n3\n4\nagent\n").1.proposal(), "git\nmine\n2\n3\n4\nagent\n");
}

#[test]
fn unsaved_text_that_clashes_with_the_disk_is_a_conflict() {
    let (sandbox, mut editor, uri) = open();
    editor.change(&uri, 2, "mine\n2\n3\n4\n5\n");
    editor.sync();
    sandbox.put(FILE, "git\n2\n3\n4\n5\n");
    assert_eq!(editor.call("write_to_file", write_params(FILE, "git\n2\n3\n4\nagent\n"))["status"], "conflict");
}

#[test]
fn keystrokes_at_the_moment_of_a_write_count_as_unsaved_and_the_write_does_not() {
    let (_sandbox, mut editor, uri) = open();
    let review = propose(&mut editor, "agent\n2\n3\n4\n5\n");
    written(&decide(&mut editor, review, accept()));
    editor.change(&uri, 2, "1\n2\n3\n4\n5\nkey\n");
    assert_eq!(propose(&mut editor, "x\n").1.base(), "agent\n2\n3\n4\n5\nkey\n");
    editor.change(&uri, 3, "agent\n2\n3\n4\n5\nkey\n");
    editor.change(&uri, 4, "agent, corrected\n2\n3\n4\n5\nkey\n");
    assert_eq!(propose(&mut editor, "y\n").1.base(), "agent, corrected\n2\n3\n4\n5\nkey\n");
}

#[test]
fn proposals_that_are_accepted_at_once_each_take_in_the_unsaved_text() {
    let sandbox = Sandbox::new();
    let text = |changed: &[usize], end: &str| {
        (0..20)
            .map(|line| if changed.contains(&line) { format!("agent {line}\n") } else { format!("{line}\n") })
            .collect::<String>()
            + end
    };
    sandbox.put("a", text(&[], ""));
    let mut editor = Editor::start(&sandbox);
    editor.open(&sandbox.uri("a"), &text(&[], "mine\n"));
    let requests = [0, 5, 10, 15].map(|line| editor.request("write_to_file", write_params("a", &text(&[line], ""))));
    for shown in requests.map(|_| editor.next_review()) {
        editor.answer(&shown, accept());
    }
    assert_eq!(requests.map(|id| editor.result(id)["status"].take()), ["written"; 4]);
    assert_eq!(sandbox.read("a"), text(&[0, 5, 10, 15], "mine\n"));
}

#[test]
fn two_proposals_for_one_file_merge_or_conflict_in_one_process_or_two() {
    for (processes, is_overlapping) in [(1, false), (1, true), (2, false), (2, true)] {
        let sandbox = Sandbox::new();
        sandbox.put(FILE, SAVED);
        let mut editors: Vec<_> = (0..processes).map(|_| Editor::start(&sandbox)).collect();
        let contents = ["a\n2\n3\n4\n5\n", if is_overlapping { "b\n2\n3\n4\n5\n" } else { "1\n2\n3\n4\nb\n" }];
        let reviews = [0, 1].map(|n| propose(&mut editors[n % processes], contents[n]));
        // Both are accepted at the same moment.
        (0..2).for_each(|n| editors[n % processes].answer(&reviews[n].1, accept()));
        let outcomes = [0, 1].map(|n| editors[n % processes].result(reviews[n].0));

        let first = (0..2).find(|&n| outcomes[n]["status"] == "written" && outcomes[n]["merged"] == false).unwrap();
        let second = &outcomes[1 - first];
        if is_overlapping {
            assert_eq!((&second["status"], sandbox.read(FILE).as_str()), (&json!("conflict"), contents[first]));
        } else {
            assert_eq!((&second["merged"], sandbox.read(FILE).as_str()), (&json!(true), "a\n2\n3\n4\nb\n"));
        }
    }
}

#[test]
fn an_answer_after_a_cancel_writes_nothing() {
    let (sandbox, mut editor, _) = open();
    let (request, shown) = propose(&mut editor, "agent\n");
    editor.notify("$/cancelRequest", json!({"id": request}));
    editor.answer(&shown, accept());
    assert_eq!(editor.response(request)["error"]["code"], -32800);
    editor.hang_up();
    editor.process.wait().unwrap();
    assert_eq!((sandbox.read(FILE).as_str(), &entries(&sandbox)[0]["status"]), (SAVED, &json!("cancelled")));
}
