//! What git brings in is no change, and what it wipes is.

use super::*;

/// On `main`. The branch `other` changes line 10 of `a` and the protected `.mcp.json`, adds `theirs` and removes `gone`.
fn with_other_branch() -> Sandbox {
    let sandbox = repository("", &[("a", &lines(&[])), ("gone", "1\n"), (".mcp.json", "{}\n")]);
    sandbox.put("a", lines(&[(10, "theirs")]));
    sh(&sandbox, "git switch -qc other; echo 2 > theirs; echo '{ }' > .mcp.json; git rm -q gone; git add .");
    sh(&sandbox, "git commit -qm other; git switch -q main");
    sandbox
}

fn commit_on_main(sandbox: &Sandbox, changes: &[(usize, &str)]) {
    sandbox.put("a", lines(changes));
    sh(sandbox, "git commit -qam main");
}

#[test]
fn a_switch_a_pull_a_merge_and_a_rebase_are_no_change() {
    let commands = [
        "git switch -q other",
        "git pull -q --no-rebase . other",
        "git pull -q --rebase . other",
        "git merge -q other",
        "git merge -q --no-commit other",
        "git merge -q --no-commit other; git commit -qm merged",
        "git merge -q --squash other",
        "git rebase -q other",
    ];
    for command in commands {
        let sandbox = with_other_branch();
        commit_on_main(&sandbox, &[(30, "main")]);
        Turn::new(&sandbox).shell(&format!("{command}; echo own >> a")).end();
        assert_eq!((names(&sandbox), changed_lines(&sandbox)), (vec!["a".into()], vec!["+own".into()]), "{command}");
    }
}

#[test]
fn a_stop_at_a_conflict_is_no_change_and_neither_is_aborting_it() {
    for command in ["merge", "rebase"] {
        let sandbox = with_other_branch();
        commit_on_main(&sandbox, &[(10, "main")]);
        let turn = Turn::new(&sandbox);
        turn.shell(&format!("! git {command} other"));
        assert!(sandbox.read("a").contains("<<<<<<<"));
        turn.shell(&format!("git {command} --abort"));
        assert_eq!(names(&sandbox), [""; 0], "{command}");

        turn.shell(&format!("! git {command} other")).shell("grep -v '^[<=>]' a > b; mv b a");
        turn.shell(&format!("git add a; GIT_EDITOR=true git {command} --continue")).end();
        assert_eq!(names(&sandbox), ["a"], "{command}");
    }
}

#[test]
fn what_is_staged_for_a_rebase_to_continue_is_the_commands_own() {
    let resolve = "grep -v -e '^[<=>]' -e '^main' a > b; mv b a; echo own >> a; git add a";
    let resolve = format!("{resolve}; GIT_EDITOR=true git rebase --continue");
    for is_one_command in [true, false] {
        let sandbox = with_other_branch();
        commit_on_main(&sandbox, &[(10, "main"), (30, "kept")]);
        let turn = Turn::new(&sandbox);
        match is_one_command {
            true => turn.shell(&format!("! git rebase other; {resolve}")),
            false => turn.shell("! git rebase other").shell(&resolve),
        };
        let changed = changed_lines(&sandbox);
        assert_eq!(names(&sandbox), ["a"]);
        assert_eq!(Vec::from_iter(changed.iter().filter(|line| line.starts_with('+'))), ["+own"], "{changed:?}");
    }
}

#[test]
fn uncommitted_lines_that_go_along_with_git_stay_the_persons() {
    let sandbox = with_other_branch();
    sandbox.put("a", lines(&[(50, "mine")]));
    Turn::new(&sandbox).shell("git merge -q --autostash other").end();
    assert_eq!(sandbox.read("a"), lines(&[(10, "theirs"), (50, "mine")]));
    assert_eq!(names(&sandbox), [""; 0]);
}

#[test]
fn a_switch_is_no_change_without_a_reflog() {
    let sandbox = with_other_branch();
    sh(
        &sandbox,
        "git switch -q other; GIT_COMMITTER_DATE=2020-01-01T00:00 git commit -q --amend -m old; git switch -q main",
    );
    sh(&sandbox, "git config core.logAllRefUpdates false; rm -r .git/logs");
    Turn::new(&sandbox).shell("git switch -q other").shell("echo own >> a; git commit -qam own").end();
    assert_eq!(changed_lines(&sandbox), ["+own"]);
}

#[test]
fn what_a_stash_wipes_before_a_switch_comes_back() {
    let sandbox = with_other_branch();
    sandbox.put("a", lines(&[(50, "mine")]));
    Turn::new(&sandbox).shell("git stash -q; git switch -q other").end();
    sandbox.run(&["undo", "--task", "--yes"], "");
    assert_eq!(sandbox.read("a"), lines(&[(10, "theirs"), (50, "mine")]));
}

#[test]
fn popping_the_persons_stash_is_unsure_and_popping_its_own_is_not() {
    let sandbox = repository("", &[("a", "1\n")]);
    sh(&sandbox, "echo mine > a; git stash -q");
    Turn::new(&sandbox).shell("git stash pop").shell("git stash -qm own").shell("git stash pop").end();
    assert_eq!(names(&sandbox), ["a?", "a", "a"]);
}

#[test]
fn uncommitted_work_survives_a_reset_and_a_clean() {
    let sandbox = repository("", &[("a", &lines(&[])), ("staged", "1\n"), (".gitignore", ".env\nbuild/\n*.o\n")]);
    for name in ["a", "staged", "notes/plan.md", ".env"] {
        sandbox.put(name, "hunter2\n");
    }
    sh(&sandbox, "git add staged; chmod 600 .env; chmod 750 notes");
    let before = files(&sandbox.ws);
    sh(&sandbox, "mkdir build; touch build/out x.o");
    let told = Turn::new(&sandbox).shell("git reset -q --hard; git clean -qfdx").end();

    assert_eq!(names(&sandbox), [".env", "a", "notes/plan.md", "staged", "build (Ignored)", "x.o (Ignored)"]);
    assert_eq!(undo_in_editor(&sandbox)["status"], "partial");
    assert_files(&sandbox, &before);
    assert!(!told.contains("hunter2"));
}

#[test]
fn the_checkouts_bytes_come_back_and_no_filter_is_run() {
    let attributes = "*.bat text eol=crlf\n*.txt text=auto\n*.up filter=up\n*.id ident\n";
    let committed =
        [(".gitattributes", attributes), ("go.bat", "a\r\nb\r\n"), ("mixed.txt", "a\r\nb\n"), ("x.id", "$Id$\n")];
    let sandbox = repository("", &committed);
    sh(
        &sandbox,
        "git config filter.up.clean 'touch ../ran; tr A-Z a-z'; git config filter.up.smudge 'touch ../ran; tr a-z A-Z'",
    );
    // With old times, git trusts its index, and so does the look.
    sh(
        &sandbox,
        "echo UP > x.up; rm x.id; git checkout -q x.id; touch -t 202001010000 *; git add .; git commit -qm more",
    );
    sh(&sandbox, "git status; rm ../ran");
    let (before, gits) = (files(&sandbox.ws), files(&sandbox.ws.join(".git")));
    Turn::new(&sandbox).shell("rm *").end();
    sandbox.run(&["undo", "--task", "--yes"], "");
    assert_files(&sandbox, &before);
    assert!(!sandbox.root.join("ran").exists() && files(&sandbox.ws.join(".git")) == gits);
}

#[test]
fn a_clean_file_is_not_copied() {
    let sandbox = repository("", &[("a", "in git alone\n")]);
    sandbox.put("b", "copied 8c1f\n");
    Turn::new(&sandbox).shell("true").end();
    let is_stored = |text| sandbox.program("grep").args(["-rq", text]).arg(&sandbox.state).status().unwrap().success();
    assert!(is_stored("copied 8c1f") && !is_stored("in git alone"));
    sandbox.run(&["forget", "--yes"], "");
    assert!(!is_stored("copied 8c1f"));
}

#[test]
fn forget_erases_the_name_of_a_file_that_was_just_written() {
    let sandbox = repository("auto_approve = ['**']", &[("name-8c1f", "1\n")]);
    Turn::new(&sandbox).edit("name-8c1f", "1", "2");
    let is_stored =
        || sandbox.program("grep").args(["-rq", "name-8c1f"]).arg(&sandbox.state).status().unwrap().success();
    assert!(is_stored());
    sandbox.run(&["forget", "--yes"], "");
    assert!(!is_stored());
}

#[test]
fn a_file_that_went_with_its_repository_is_named() {
    let sandbox = repository("", &[("clean", "1\n")]);
    sandbox.put("new", "mine\n");
    let told = Turn::new(&sandbox).shell("rm -rf .git clean new").end();
    assert_eq!(names(&sandbox), ["new", ".git (Protected)", "clean (Lost)"]);
    assert!(told.contains(".git was removed"), "{told}");
}

#[test]
fn a_submodule_is_in_sight_and_another_worktree_is_not() {
    let sandbox = repository("", &[("a", "1\n")]);
    sh(&sandbox, "cd ../outside; git init -q; echo 1 > b; git add .; git commit -qm b");
    sh(&sandbox, "git -c protocol.file.allow=always submodule -q add ../outside sub; git commit -qm sub");
    let turn = Turn::new(&sandbox);
    turn.shell("git worktree add -q tree; echo 2 > tree/a; rm sub/b").shell("echo 3 > tree/a").end();
    assert_eq!(names(&sandbox), ["sub/b"]);
    sandbox.run(&["undo", "--task", "--yes"], "");
    assert_eq!(sandbox.read("sub/b"), "1\n");
}
