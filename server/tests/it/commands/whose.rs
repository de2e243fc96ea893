//! Whose change it is: the rows of the table in the manual.

use super::*;

const AUTO: &str = "auto_approve = ['**']";

/// Moves the open commands into the past, since no test should wait that long.
fn let_time_pass(sandbox: &Sandbox, seconds: i64) {
    let file = fs::read_dir(sandbox.state.join("commands")).unwrap().next().unwrap().unwrap().path();
    let mut watch: Value = serde_json::from_str(fs::read_to_string(&file).unwrap().lines().last().unwrap()).unwrap();
    for command in watch["commands"].as_array_mut().unwrap() {
        for time in ["started", "last_heard"] {
            command[time] = (command[time].as_i64().unwrap() - seconds * 1_000_000_000).into();
        }
    }
    fs::write(file, watch.to_string()).unwrap();
}

fn save(editor: &mut Editor, sandbox: &Sandbox, name: &str, text: &str) {
    editor.change(&sandbox.uri(name), 9, text);
    sandbox.put(name, text);
    editor.notify("textDocument/didSave", json!({"textDocument": {"uri": sandbox.uri(name)}}));
    editor.sync();
}

#[test]
fn commands_and_writes_are_one_task() {
    let sandbox =
        repository(AUTO, &[("a", &lines(&[])), ("old", "moves\n"), ("run.sh", "true\n"), ("d/e/gone", "1\n")]);
    sandbox.put("a", lines(&[(50, "not committed")]));
    sandbox.put("picture", b"\x89PNG\0\x01");
    let before = files(&sandbox.ws);
    let turn = Turn::new(&sandbox);
    turn.edit("a", "line 2\n", "two\n").shell("sed -i.old s/^two/TWO/ a; rm a.old; ln -s a link; mkdir -p empty/too");
    turn.shell("git mv old new; chmod +x run.sh; rm -r picture d").end();

    assert_eq!(names(&sandbox), ["a", "empty/too", "link", "d/e/gone", "old -> new", "picture", "run.sh"]);
    let patch = say(&sandbox, &["diff", "--task"]);
    assert!(patch.contains("+TWO") && !patch.contains("+two") && !patch.contains("+not committed"), "{patch}");
    assert!(say(&sandbox, &["log"]).contains("git mv old new; chmod"));
    assert_eq!(sandbox.json(&["undo", "--task", "--yes"], "")["status"], "written");
    assert_files(&sandbox, &before);
}

#[test]
fn what_changes_between_commands_is_the_persons() {
    let sandbox = repository("", &[("a", &lines(&[]))]);
    let turn = Turn::new(&sandbox);
    turn.shell("true");
    sandbox.put("a", lines(&[(5, "mine")]));
    turn.shell("echo last >> a").end();
    sandbox.put("b", "mine\n");
    assert_eq!((names(&sandbox), changed_lines(&sandbox)), (vec!["a".into()], vec!["+last".into()]));
}

#[test]
fn a_change_between_a_save_and_the_word_of_it_is_recorded() {
    for follows_a_write in [false, true] {
        let sandbox = repository(AUTO, &[("a", "1\n")]);
        let (mut editor, uri, turn) = (Editor::start(&sandbox), sandbox.uri("a"), Turn::new(&sandbox));
        if follows_a_write {
            turn.edit("a", "1", "2");
        }
        let call = (!follows_a_write).then(|| turn.start("true"));
        editor.open(&uri, &sandbox.read("a"));
        editor.change(&uri, 2, "mine\n");
        editor.sync();
        sh(&sandbox, "echo mine > a; echo theirs > a");
        editor.notify("textDocument/didSave", json!({"textDocument": {"uri": uri}}));
        editor.sync();
        if let Some(call) = call {
            turn.finish(&call);
        }
        turn.end();
        assert_eq!(names(&sandbox), ["a?"]);
        let last = sandbox.json(&["log"], "")[0]["id"].take();
        let patch = say(&sandbox, &["diff", last.as_str().unwrap()]);
        assert!(patch.contains("-mine\n+theirs\n"), "{patch}");
    }
}

#[test]
fn a_reported_save_is_not_the_commands() {
    let sandbox = repository("", &[("saved", "1\r\n"), ("then_changed", &lines(&[])), ("reloaded", &lines(&[]))]);
    let mut editor = Editor::start(&sandbox);
    ["saved", "then_changed", "reloaded"].iter().for_each(|name| editor.open(&sandbox.uri(name), &sandbox.read(name)));
    editor.sync();
    let turn = Turn::new(&sandbox);
    let call = turn.start("echo first >> reloaded");
    editor.change(&sandbox.uri("reloaded"), 2, &sandbox.read("reloaded"));
    editor.sync();
    save(&mut editor, &sandbox, "reloaded", &(lines(&[(5, "mine")]) + "first\n"));
    save(&mut editor, &sandbox, "saved", "mine\r\n");
    save(&mut editor, &sandbox, "then_changed", &lines(&[(5, "mine")]));
    sh(&sandbox, "echo second >> then_changed");
    turn.finish(&call).end();

    assert_eq!(changed_lines(&sandbox), ["+first", "+second"]);
    sandbox.run(&["undo", "--task", "--yes"], "");
    let texts = ["saved", "then_changed", "reloaded"].map(|name| sandbox.read(name));
    assert_eq!(texts, ["mine\r\n".to_owned(), lines(&[(5, "mine")]), lines(&[(5, "mine")])]);
}

#[test]
fn a_write_during_a_command_is_not_the_commands() {
    let sandbox = repository(AUTO, &[("a", &lines(&[])), ("b", "1\n")]);
    let turn = Turn::new(&sandbox);
    let call = turn.start("echo before >> a");
    sandbox.run(&["write", "a"], lines(&[(5, "written")]) + "before\n");
    sandbox.run(&["write", "b"], "written\n");
    sh(&sandbox, "echo after >> a");
    turn.finish(&call).end();

    assert_eq!(names(&sandbox), ["a", "a"]);
    assert_eq!(changed_lines(&sandbox), ["+before", "+after"]);
}

#[test]
fn an_agents_write_that_lands_during_a_parallel_command_is_not_the_commands() {
    let sandbox = repository(AUTO, &[("a", "1\n")]);
    let turn = Turn::new(&sandbox);
    let edit = turn.call("Edit", json!({"file_path": sandbox.ws.join("a"), "old_string": "1", "new_string": "2"}));
    turn.hook("PreToolUse", &edit);
    let other = Turn::of(&sandbox, "second");
    let call = other.start("echo made > b");
    sandbox.put("a", "2\n");
    other.finish(&call);
    turn.finish(&edit).end();
    assert_eq!(names(&sandbox), ["b"]);
}

#[test]
fn a_background_commands_changes_are_unsure_until_the_next_prompt() {
    let sandbox = repository("", &[]);
    let turn = Turn::new(&sandbox);
    turn.finish(&turn.start_call(json!({"command": "true", "run_in_background": true})));
    sandbox.put("while_it_runs", "1\n");
    turn.shell("echo 1 > by_another_command").end();
    sandbox.put("after_the_turn", "1\n");
    Turn::new(&sandbox);
    sandbox.put("after_the_next_prompt", "1\n");
    assert_eq!(names(&sandbox), ["while_it_runs?", "by_another_command", "after_the_turn?"]);
}

#[test]
fn an_interrupted_command_is_unsure_and_a_person_can_undo_it() {
    let sandbox = repository("", &[("src/a", "1\n")]);
    sandbox.put("src/new", "mine\n");
    let before = files(&sandbox.ws);
    Turn::new(&sandbox).start("rm -r src");
    assert_eq!(names(&sandbox), ["src/a?", "src/new?"]);
    undo_in_editor(&sandbox);
    assert_files(&sandbox, &before);
    assert_eq!(names(&sandbox).len(), 2, "the undo was taken for the command's work");
}

#[test]
fn status_says_that_a_file_which_it_can_only_name_may_be_yours() {
    let sandbox = repository("max_file_size = 10", &[]);
    Turn::new(&sandbox).start("echo far too long to be kept > large");
    let status = super::say(&sandbox, &["status"]);
    assert!(status.lines().any(|line| line.contains("large") && line.ends_with("This may be yours.")), "{status}");
}

#[test]
fn what_was_seen_early_becomes_sure_when_the_end_is_heard() {
    let sandbox = repository("", &[]);
    let turn = Turn::new(&sandbox);
    let (first, second) = (turn.start("echo 1 > first"), turn.start("echo 2 > second"));
    assert_eq!(names(&sandbox), ["first?", "second?"]);
    turn.finish(&second).finish(&first);
    assert_eq!(names(&sandbox), ["first", "second"]);
}

#[test]
fn an_end_that_is_never_heard_stops_counting_after_an_hour() {
    let sandbox = repository("", &[]);
    let turn = Turn::new(&sandbox);
    let call = turn.start("true");
    let_time_pass(&sandbox, 3700);
    sandbox.put("mine", "1\n");
    assert!(names(&sandbox).is_empty());

    sandbox.put("late", "1\n");
    turn.finish(&call);
    assert_eq!(names(&sandbox), ["late?"]);
}

#[test]
fn two_agents_commands_are_unsure() {
    let sandbox = repository("", &[]);
    let (first, second) = (Turn::new(&sandbox), Turn::of(&sandbox, "second"));
    let call = first.start("echo 1 > alone");
    second.shell("echo 2 > together");
    first.finish(&call);
    assert_eq!(names(&sandbox), ["alone", "together?"]);
}

#[test]
fn late_in_a_command_only_an_editor_with_a_client_makes_it_sure() {
    let sandbox = repository("", &[]);
    let turn = Turn::new(&sandbox);
    let change_late = |name| {
        let call = turn.start("true");
        let_time_pass(&sandbox, 11);
        sandbox.put(name, name);
        turn.finish(&call);
    };
    change_late("no_editor");
    let _plain = Editor::on(&sandbox, &[&sandbox.ws], json!({}));
    change_late("plain_editor");
    let _client = Editor::start(&sandbox);
    change_late("client");
    assert_eq!(names(&sandbox), ["no_editor?", "plain_editor?", "client"]);
}

#[test]
fn a_formatters_change_after_a_write_is_unsure() {
    let sandbox = repository(AUTO, &[("a", "slow\n"), ("b", "1\n")]);
    let turn = Turn::new(&sandbox);
    turn.edit("a", "slow", "'fast'");
    sandbox.put("a", "\"fast\"\n");
    sandbox.put("b", "mine\n");
    turn.end();
    assert_eq!(names(&sandbox), ["a?"]);
    undo_in_editor(&sandbox);
    assert_eq!([sandbox.read("a"), sandbox.read("b")], ["slow\n", "mine\n"]);
}

#[test]
fn a_formatters_change_is_found_however_small_and_early() {
    for (formatter, found) in [("true", &[][..]), ("echo FAST > a", &["a?"]), ("chmod +x a", &["a?"])] {
        let sandbox = repository(AUTO, &[("a", "slow\n")]);
        let turn = Turn::new(&sandbox);
        turn.edit("a", "slow", "fast");
        sh(&sandbox, formatter);
        turn.end();
        assert_eq!(names(&sandbox), found, "{formatter}");
    }

    // An agent runs all its hooks after a write at once, so the formatter's can end first.
    let sandbox = repository(AUTO, &[("a", "slow\n2\n3\n4\n5\n6\n")]);
    let turn = Turn::new(&sandbox);
    let call =
        turn.call("Edit", json!({"file_path": sandbox.ws.join("a"), "old_string": "slow", "new_string": "fast"}));
    turn.hook("PreToolUse", &call);
    sandbox.put("a", "fast\n2\n3\n4\n5\nsix\n");
    turn.finish(&call).end();
    assert_eq!(names(&sandbox), ["a?"]);
}

#[test]
fn a_formatters_change_that_is_recorded_and_then_taken_back_is_recorded_twice() {
    let sandbox = repository(AUTO, &[("a", "slow\n")]);
    let turn = Turn::new(&sandbox);
    turn.edit("a", "slow", "fast");
    sandbox.put("a", "fast\nmore\n");
    sandbox.run(&["log"], "");
    sandbox.put("a", "fast\n");
    turn.end();
    assert_eq!(names(&sandbox), ["a?", "a?"]);
}

#[test]
fn a_look_that_fails_stops_no_command_and_is_recorded() {
    let sandbox = repository("", &[("a", "1\n")]);
    let turn = Turn::new(&sandbox);
    turn.shell("echo 2 > a");
    // A look needs the config only if some file has been touched.
    sandbox.put("a", "2\n");
    fs::write(sandbox.state.join("config.toml"), "no such key = \n").unwrap();
    let call = turn.start("echo 3 > b");
    fs::write(sandbox.state.join("config.toml"), "").unwrap();
    turn.finish(&call).end();
    assert_eq!(names(&sandbox), ["a", "workspace (LookFailed)", "b?"]);
    assert_eq!(undo_in_editor(&sandbox)["status"], "partial");
}
