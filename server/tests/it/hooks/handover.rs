//! What can happen between the hook before a write and the hook after it.

use std::fs;
use std::io::Write;

use serde_json::json;

use super::stand_in::{AGENTS, Call, StandIn, statuses};
use crate::support::{Editor, Sandbox, accept, accept_edited, reject, wait_until};

const SIX: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";
const NOTEBOOK: &str = include_str!("../../../../fixtures/notebooks/plot.ipynb");

/// The hook's verdict on a call that is answered so, after `meanwhile` has run.
fn review(agent: &StandIn, call: &Call, answer: serde_json::Value, meanwhile: impl FnOnce()) -> Result<Call, String> {
    let mut editor = Editor::start(agent.sandbox);
    let hook = agent.before(call);
    let shown = editor.next_review();
    meanwhile();
    editor.answer(&shown, answer);
    agent.verdict(call, hook)
}

#[test]
fn a_save_during_the_review_is_kept() {
    for name in AGENTS {
        let sandbox = Sandbox::new();
        sandbox.put("a.txt", SIX);
        let agent = StandIn::new(&sandbox, name);
        let save = || drop(sandbox.put("a.txt", SIX.replace("six", "one")));
        let allowed = review(&agent, &agent.edit("a.txt", "one", "1"), accept(), save).unwrap();
        agent.write(&allowed);
        assert!(agent.after(&allowed).json().to_string().contains("merged"), "{name}");
        assert_eq!(sandbox.read("a.txt"), "1\ntwo\nthree\nfour\nfive\none\n", "{name}");
    }
}

#[test]
fn the_editor_is_told_of_the_agents_write_and_the_model_hears_its_errors() {
    for name in AGENTS {
        let sandbox = Sandbox::unattended();
        sandbox.put("a.txt", SIX);
        let (agent, mut editor) = (StandIn::new(&sandbox, name), Editor::start(&sandbox));
        editor.open(&sandbox.uri("a.txt"), SIX);
        editor.answer_writes_with(json!({"problems": [{"line": 1, "message": "expected a word"}]}));
        editor.sync();
        let allowed = agent.ask(&agent.edit("a.txt", "one", "1")).unwrap();
        agent.write(&allowed);
        let told = agent.after(&allowed).json().to_string();
        editor.sync();
        assert!(told.contains("expected a word"), "{name}: {told}");
        assert_eq!(editor.writes[0]["buffer"], json!({"before": SIX, "after": SIX.replace("one", "1")}), "{name}");
    }
}

#[test]
fn a_write_that_never_happens_is_recorded_as_that() {
    for name in AGENTS {
        let sandbox = Sandbox::unattended();
        let (agent, before) = (StandIn::new(&sandbox, name), sandbox.tree());
        let allowed = agent.ask(&agent.create("new/a.txt", "x")).unwrap();
        assert!(agent.after(&allowed).json().to_string().contains("Nothing was written"), "{name}");
        // Some failures reach no hook but the one at the end of the turn.
        agent.ask(&agent.create("new/b.txt", "x")).unwrap();
        agent.stop();
        assert_eq!(statuses(&sandbox), ["cancelled", "cancelled"], "{name}");
        assert_eq!(sandbox.tree(), before, "{name}");
    }
}

#[test]
fn a_write_whose_hook_never_comes_is_still_recorded_before_the_next() {
    let sandbox = Sandbox::unattended();
    sandbox.put("a.txt", "one\r\ntwo\r\n");
    let agent = StandIn::new(&sandbox, "gemini");
    agent.write(&agent.ask(&agent.edit("a.txt", "one", "1")).unwrap());
    agent.run(&agent.edit("a.txt", "two", "2")).unwrap();
    assert_eq!((sandbox.read("a.txt"), statuses(&sandbox)), ("1\r\n2\r\n".into(), vec!["written".to_owned(); 2]));
}

#[test]
fn copilots_parallel_edits_are_reviewed_one_on_top_of_the_other() {
    for is_confirmed_in_between in [false, true] {
        let sandbox = Sandbox::new();
        sandbox.put("a.txt", "one\r\ntwo\r\n");
        let (agent, mut editor) = (StandIn::new(&sandbox, "copilot"), Editor::start(&sandbox));
        let mut allowed = Vec::new();
        for (old, new, base) in [("one", "1", "one\ntwo\n"), ("two", "2", "1\ntwo\n")] {
            let call = agent.edit("a.txt", old, new);
            let hook = agent.before_in_same_batch(&call);
            let shown = editor.next_review();
            assert_eq!(shown.base(), base);
            editor.answer(&shown, accept());
            allowed.push(agent.verdict(&call, hook).unwrap());
        }
        agent.write(&allowed[0]);
        let first = is_confirmed_in_between.then(|| agent.after(&allowed[0]).json());
        agent.write(&allowed[1]);
        assert_eq!(first.unwrap_or_else(|| agent.after(&allowed[0]).json()), json!({}));
        assert_eq!(agent.after(&allowed[1]).json(), json!({}));
        assert_eq!((sandbox.read("a.txt"), statuses(&sandbox)), ("1\r\n2\r\n".into(), vec!["written".to_owned(); 2]));
        sandbox.json(&["undo", "--yes"], "");
        assert_eq!(sandbox.read("a.txt"), "1\r\ntwo\r\n");
    }
}

#[test]
fn hooks_for_the_user_and_for_the_project_give_one_review() {
    for name in ["codex", "copilot"] {
        let sandbox = Sandbox::new();
        sandbox.put("a.txt", SIX);
        let (agent, mut editor) = (StandIn::new(&sandbox, name), Editor::start(&sandbox));
        let call = agent.edit("a.txt", "one", "1");
        let hook = agent.before(&call);
        let shown = editor.next_review();
        // Codex runs the two at once, and Copilot gives the second what the first allowed.
        let parallel = (name == "codex").then(|| agent.before_in_same_batch(&call));
        editor.answer(&shown, accept_edited(&SIX.replace("one", "mine")));
        let allowed = agent.verdict(&call, hook).unwrap();
        let second = parallel.unwrap_or_else(|| agent.before_in_same_batch(&allowed));
        assert_eq!(agent.verdict(&call, second).unwrap().input, allowed.input, "{name}");
        agent.write(&allowed);
        agent.after(&allowed).json();
        assert_eq!(agent.after(&allowed).json(), json!({}));
        assert_eq!(statuses(&sandbox), ["written"], "{name}");
    }
}

#[test]
fn no_reply_holds_a_private_files_text() {
    for name in AGENTS {
        let sandbox = Sandbox::new();
        sandbox.put(".env", "A=OLD-SECRET\nB=1\n");
        let agent = StandIn::new(&sandbox, name);
        let call = agent.edit(".env", "B=1", "B=2");
        let allowed = review(&agent, &call, accept(), || ()).unwrap();
        assert!(!allowed.input.to_string().contains("SECRET"), "{name}");
        agent.write(&allowed);
        assert!(!agent.after(&allowed).json().to_string().contains("SECRET"), "{name}");

        let typed = "A=OLD-SECRET\nB=TYPED-SECRET\n";
        let told = review(&agent, &agent.edit(".env", "B=2", "B=3"), accept_edited(typed), || ()).unwrap_err();
        assert!(!told.contains("SECRET") && told.contains("writegate made this write"), "{name}: {told}");
        assert_eq!((sandbox.read(".env"), statuses(&sandbox)), (typed.into(), vec!["written".to_owned(); 2]));
    }
}

#[test]
fn writegate_writes_an_encoding_that_the_agent_would_spoil() {
    let utf16 = |text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for name in AGENTS {
        let sandbox = Sandbox::unattended();
        let file = sandbox.put("a.txt", utf16("é\r\ntwo\r\n"));
        let agent = StandIn::new(&sandbox, name);
        assert!(agent.ask(&agent.edit("a.txt", "two", "2")).unwrap_err().contains("writegate made this write"));
        assert_eq!(fs::read(file).unwrap(), utf16("é\r\n2\r\n"), "{name}");
    }
}

#[test]
fn a_rejected_file_is_left_out_of_the_patch() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", SIX);
    sandbox.put("gone.txt", "x\n");
    let (agent, mut editor) = (StandIn::new(&sandbox, "codex"), Editor::start(&sandbox));
    let call = agent.patch(
        "*** Add File: no.txt\n+x\n*** Delete File: gone.txt\n*** Update File: a.txt\n@@\n-one\n+1\n@@\n-six\n+6\n",
    );
    let hook = agent.before(&call);
    for shown in [(); 3].map(|()| editor.next_review()) {
        editor.answer(&shown, if shown.params["review"]["path"] == "no.txt" { reject() } else { accept() });
    }
    let allowed = agent.verdict(&call, hook).unwrap();
    agent.write(&allowed);
    assert!(agent.after(&allowed).json().to_string().contains("no.txt"));
    assert!(!sandbox.ws.join("no.txt").exists() && !sandbox.ws.join("gone.txt").exists());
    assert_eq!(sandbox.read("a.txt"), SIX.replace("one", "1").replace("six", "6"));
}

#[test]
fn a_review_ends_with_its_hook_or_when_the_agent_has_gone_on() {
    for name in AGENTS {
        let sandbox = Sandbox::new();
        let (agent, mut editor) = (StandIn::new(&sandbox, name), Editor::start(&sandbox));
        let call = agent.create("a.txt", "x");
        let hook = agent.before(&call);
        let shown = editor.next_review();
        if matches!(name, "claude" | "codex") {
            drop(hook);
        } else {
            agent.stop();
            assert!(agent.verdict(&call, hook).is_err(), "{name}");
        }
        assert_eq!(editor.next_of("writegate/closeReview")["params"]["id"], shown.id(), "{name}");
        wait_until("it is withdrawn", || statuses(&sandbox) == ["cancelled"]);
    }
}

#[cfg(unix)]
#[test]
fn a_call_whose_agent_has_left_is_not_written_in_its_place() {
    let sandbox = Sandbox::unattended();
    let utf16: Vec<_> = "\u{feff}one\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let file = sandbox.put("a.txt", &utf16);
    let (agents_end, output) = std::os::unix::net::UnixStream::pair().unwrap();
    agents_end.shutdown(std::net::Shutdown::Both).unwrap();
    let message = json!({
        "session_id": "s", "cwd": sandbox.ws, "hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_use_id": "1",
        "tool_input": {"file_path": file, "old_string": "one", "new_string": "1"},
    });
    let mut hook = sandbox.command(&["hook", "claude"]);
    crate::support::Running::start(hook.stdout(std::os::fd::OwnedFd::from(output)), message.to_string()).output();
    assert_eq!(fs::read(file).unwrap(), utf16);
    assert_eq!(statuses(&sandbox), ["cancelled"]);
}

#[test]
fn a_cancel_that_only_the_agents_log_shows_withdraws_the_review() {
    for (name, line) in [
        ("gemini", r#"{"id":"a","type":"info","content":"Request cancelled."}"#),
        ("copilot", r#"{"type":"abort","data":{"reason":"user_initiated"}}"#),
    ] {
        let sandbox = Sandbox::new();
        // An earlier cancel counts for nothing.
        let log = sandbox.put("../home/.copilot/session-state/s/events.jsonl", format!("{line}\n"));
        let agent = StandIn { extra: json!({"transcript_path": log}), ..StandIn::new(&sandbox, name) };
        let mut editor = Editor::start(&sandbox);
        let call = agent.create("a.txt", "x");
        let hook = agent.before(&call);
        editor.next_review();
        writeln!(fs::File::options().append(true).open(log).unwrap(), "{line}").unwrap();
        assert!(agent.verdict(&call, hook).unwrap_err().contains("withdrawn"), "{name}");
    }
}

#[test]
fn a_hard_linked_file_keeps_its_other_name() {
    let sandbox = Sandbox::new();
    fs::hard_link(sandbox.put("a.txt", "one\n"), sandbox.ws.join("b.txt")).unwrap();
    let agent = StandIn::new(&sandbox, "claude");
    let told = review(&agent, &agent.edit("a.txt", "one", "1"), accept(), || ()).unwrap_err();
    assert!(told.contains("writegate made this write"), "{told}");
    assert_eq!(sandbox.read("b.txt"), "1\n");
}

#[test]
fn a_cell_is_reviewed_as_its_source_and_the_notebook_keeps_its_other_bytes() {
    let sandbox = Sandbox::new();
    let path = sandbox.put("plot.ipynb", NOTEBOOK);
    let (agent, mut editor) = (StandIn::new(&sandbox, "claude"), Editor::start(&sandbox));
    let call = Call { tool: "NotebookEdit", input: json!({"notebook_path": path, "cell_id": "c3", "new_source": "y"}) };
    let hook = agent.before(&call);
    let shown = editor.next_review();
    assert_eq!(shown.proposal(), "# %% [markdown]\n# Café\n# %%\nx = 1\nplot(x)\n# %%\ny\n");
    editor.answer(&shown, accept_edited(&shown.proposal().replace("\ny\n", "\nmine\n")));
    let allowed = agent.verdict(&call, hook).unwrap();
    assert_eq!(allowed.input["new_source"], "mine");

    let mut rewritten: serde_json::Value = serde_json::from_str(NOTEBOOK).unwrap();
    rewritten["cells"][2]["source"] = "mine".into();
    sandbox.put("plot.ipynb", rewritten.to_string());
    let told = agent.after(&allowed).json().to_string();
    assert!(told.contains(r"-y\n+mine"), "{told}");
    assert_eq!(sandbox.read("plot.ipynb"), NOTEBOOK.replace("print(x)", "mine"));
}

#[test]
fn a_new_cells_id_is_told_only_if_the_cell_was_written() {
    for is_written in [true, false] {
        let sandbox = Sandbox::with_config("auto_approve = ['**']");
        let (path, agent) = (sandbox.put("plot.ipynb", NOTEBOOK), StandIn::new(&sandbox, "claude"));
        let input = json!({"notebook_path": path, "cell_id": "c3", "new_source": "y", "cell_type": "code", "edit_mode": "insert"});
        let call = Call { tool: "NotebookEdit", input };
        let allowed = agent.verdict(&call, agent.before(&call)).unwrap();
        if is_written {
            let mut notebook: serde_json::Value = serde_json::from_str(NOTEBOOK).unwrap();
            let cell = json!({"cell_type": "code", "id": "own", "source": "y", "metadata": {}, "execution_count": null, "outputs": []});
            notebook["cells"].as_array_mut().unwrap().insert(3, cell);
            sandbox.put("plot.ipynb", notebook.to_string());
        }
        let told = agent.after(&allowed).json().to_string();
        assert_eq!(told.contains("The new cell's id is"), is_written, "{told}");
    }
}

#[test]
fn copilot_is_not_left_to_delete_a_file_at_some_later_time() {
    let sandbox = Sandbox::new();
    sandbox.put("a.txt", "old\n");
    let (agent, mut editor) = (StandIn::new(&sandbox, "copilot"), Editor::start(&sandbox));
    let mut call = agent.patch("*** Delete File: a.txt\n");
    call.input = json!({"input": call.input["command"]});
    let hook = agent.before(&call);
    let shown = editor.next_review();
    editor.decide(&shown, accept());
    assert!(agent.verdict(&call, hook).is_err_and(|told| told.contains("made this write itself")));
    assert!(!sandbox.ws.join("a.txt").exists());
}
