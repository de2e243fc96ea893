//! A handed-over write is recorded as it happened, whenever it lands and whichever hooks come.

use serde_json::json;

use super::stand_in::{AGENTS, Call, StandIn, statuses};
use crate::support::{Editor, Sandbox, accept};

const TEN: &str = "one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n";

fn with_ten(sandbox: Sandbox) -> Sandbox {
    sandbox.put("a.txt", TEN);
    sandbox
}

#[test]
fn a_write_that_lands_after_it_was_given_up_is_recorded_by_its_hook() {
    for name in AGENTS {
        let sandbox = with_ten(Sandbox::unattended());
        let agent = StandIn::new(&sandbox, name);
        let allowed = agent.ask(&agent.edit("a.txt", "one", "1")).unwrap();
        agent.stop();
        assert_eq!(statuses(&sandbox), ["cancelled"], "{name}");
        agent.write(&allowed);
        assert_eq!(agent.after(&allowed).json(), json!({}), "{name}");
        assert_eq!(statuses(&sandbox), ["written"], "{name}");
        sandbox.json(&["undo", "--yes"], "");
        assert_eq!(sandbox.read("a.txt"), TEN, "{name}");
    }
}

#[test]
fn the_persons_edit_beside_the_approved_one_is_not_the_agents() {
    for has_hook_after in [false, true] {
        let sandbox = with_ten(Sandbox::unattended());
        let agent = StandIn::new(&sandbox, "claude");
        let allowed = agent.ask(&agent.edit("a.txt", "one", "1")).unwrap();
        sandbox.put("a.txt", TEN.replace("one", "1").replace("ten", "mine"));
        if has_hook_after {
            assert!(agent.after(&allowed).json().to_string().contains("other changes too"));
        }
        agent.stop();
        sandbox.json(&["undo", "--task", "--yes"], "");
        assert_eq!(sandbox.read("a.txt"), TEN.replace("ten", "mine"));
    }
}

#[test]
fn with_no_word_from_the_agent_other_text_is_not_its_work() {
    for name in ["a.txt", "new.txt"] {
        let sandbox = with_ten(Sandbox::unattended());
        let agent = StandIn::new(&sandbox, "claude");
        agent.ask(&agent.create(name, "the agent's")).unwrap();
        sandbox.put(name, "mine\n");
        agent.send("PostToolBatch", None).json();
        assert_eq!(statuses(&sandbox), ["pending"]);
        agent.with(json!({"tool_calls": [{"tool_use_id": agent.batch.get()}]})).send("PostToolBatch", None).json();
        assert_eq!(statuses(&sandbox), ["cancelled"]);
        sandbox.run(&["undo", "--yes"], "");
        assert_eq!(sandbox.read(name), "mine\n");
    }
}

#[test]
fn other_text_after_the_agents_write_is_left_as_it_is_and_only_a_person_can_undo_it() {
    let sandbox = with_ten(Sandbox::unattended());
    let agent = StandIn::new(&sandbox, "claude");
    let allowed = agent.ask(&agent.edit("a.txt", "one", "1")).unwrap();
    sandbox.put("a.txt", "saved just then\n");
    assert!(agent.after(&allowed).json().to_string().contains("not what was approved"));
    sandbox.run(&["undo", "--yes"], "");
    assert_eq!(sandbox.read("a.txt"), "saved just then\n");
    let id = sandbox.json(&["log"], "").as_array().unwrap().last().unwrap()["id"].clone();
    Editor::start(&sandbox).call_reviewing("writegate/undo", json!({"id": id}), |_| accept());
    assert_eq!(sandbox.read("a.txt"), TEN);
}

#[test]
fn a_move_that_leaves_the_old_file_is_not_taken_for_the_approved_one() {
    let sandbox = with_ten(Sandbox::unattended());
    let agent = StandIn::new(&sandbox, "codex");
    let allowed = agent.ask(&agent.patch("*** Update File: a.txt\n*** Move to: b.txt\n@@\n-one\n+1\n")).unwrap();
    sandbox.put("b.txt", TEN.replace("one", "1"));
    assert!(agent.after(&allowed).json().to_string().contains("not what was approved"));
}

#[test]
fn a_hook_that_fails_after_the_write_does_not_deny_that_it_happened() {
    type Failure = fn(&Sandbox, &mut Call);
    let failures: [(&str, Failure); 3] = [
        ("blocked by .cursorignore", |sandbox, _| drop(sandbox.put(".cursorignore", "a.txt\n"))),
        ("config", |sandbox, _| drop(std::fs::write(sandbox.state.join("config.toml"), "["))),
        ("can't read this call", |_, call| call.input = json!(7)),
    ];
    for name in AGENTS {
        for (cause, fail) in failures {
            let sandbox = with_ten(Sandbox::unattended());
            let agent = StandIn::new(&sandbox, name);
            let mut allowed = agent.ask(&agent.edit("a.txt", "one", "1")).unwrap();
            agent.write(&allowed);
            fail(&sandbox, &mut allowed);
            let told = agent.after(&allowed).json().to_string();
            assert!(told.contains("could not check or record") && told.contains(cause), "{name}: {told}");
            assert!(!told.contains("Nothing was written"), "{name}: {told}");
        }
    }
}

#[test]
fn a_file_that_a_failed_tool_left_cut_short_can_be_undone() {
    let sandbox = with_ten(Sandbox::unattended());
    let agent = StandIn::new(&sandbox, "claude");
    let allowed = agent.ask(&agent.edit("a.txt", "one", "1")).unwrap();
    sandbox.put("a.txt", "1\ntw");
    agent.send("PostToolUseFailure", Some(&allowed)).json();
    sandbox.json(&["undo", "--yes"], "");
    assert_eq!(sandbox.read("a.txt"), TEN);
}

#[test]
fn parallel_sub_agents_write_one_file_in_turn() {
    for name in ["claude", "codex", "copilot"] {
        let sandbox = with_ten(Sandbox::new());
        let (main, mut editor) = (StandIn::new(&sandbox, name), Editor::start(&sandbox));
        let (first, second) = (main.sub_agent("a"), main.sub_agent("b"));
        let calls = [first.edit("a.txt", "one", "1"), second.edit("a.txt", "ten", "10")];
        let (first_hook, first_review) = (first.before(&calls[0]), editor.next_review());
        let (second_hook, second_review) = (second.before(&calls[1]), editor.next_review());
        // Neither the reviews nor the writes of sub-agents end with the main agent's turn.
        main.stop();
        editor.answer(&first_review, accept());
        let allowed = first.verdict(&calls[0], first_hook).unwrap();
        editor.answer(&second_review, accept());
        first.write(&allowed);
        assert_eq!(first.after(&allowed).json(), json!({}), "{name}");

        let allowed = second.verdict(&calls[1], second_hook).unwrap();
        second.write(&allowed);
        assert!(second.after(&allowed).json().to_string().contains("merged"), "{name}");
        sandbox.json(&["undo", "--yes"], "");
        assert_eq!(sandbox.read("a.txt"), TEN.replace("one", "1"), "{name}");
    }
}

#[test]
fn no_other_write_gets_ahead_of_one_that_an_agent_is_about_to_make() {
    let sandbox = Sandbox::unattended();
    let agent = StandIn::new(&sandbox, "codex");
    let allowed = agent.ask(&agent.create("a.txt", "the agent's")).unwrap();
    assert_eq!(sandbox.json(&["write", "other.txt"], "x\n")["status"], "written");
    assert_eq!(sandbox.json(&["write", "a.txt"], "x\n")["reason"], "busy");

    // Once it has landed, a missing hook holds up nothing, and a late one still gets its answer.
    agent.write(&allowed);
    assert_eq!(sandbox.json(&["write", "a.txt"], "x\n")["status"], "written");
    assert_eq!(agent.after(&allowed).json(), json!({}));
    sandbox.json(&["undo", "--yes"], "");
    assert_eq!(sandbox.read("a.txt"), "the agent's\n");
}
