//! Where one set-up holds: the agent's own hook entries are run from each kind of folder, and `doctor` must agree.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Output;

use serde_json::{Value, json};

use super::{read_json, set_up, unattended};
use crate::support::{BINARY, Pty, Running, Sandbox};

fn git(sandbox: &Sandbox, folder: &str, args: &str) {
    let folder = sandbox.root.join(folder);
    fs::create_dir_all(&folder).unwrap();
    let mut command = sandbox.program("git");
    command.args(["-c", "user.name=a", "-c", "user.email=a@example.com"]).args(args.split(' ')).current_dir(folder);
    let output = command.output().unwrap();
    assert!(output.status.success(), "{args}: {output:?}");
}

fn repository(sandbox: &Sandbox, folder: &str) {
    git(sandbox, folder, "init");
    git(sandbox, folder, "commit --allow-empty -m start");
}

/// Runs a command of Claude's config as Claude does. The write is larger than a pipe holds.
fn run_entry(sandbox: &Sandbox, command: &Value, folder: &Path) -> Output {
    let event = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": folder, "tool_name": "Write",
        "tool_input": {"file_path": folder.join("new.txt"), "content": "x\n".repeat(100_000)},
    });
    let input = sandbox.put("../event.json", event.to_string());
    let mut shell = sandbox.program("/bin/sh");
    // The `cat` fails if the hook leaves any of its input unread.
    let line = r#"{ cat "$2" || echo unread >&2; } | /bin/sh -c "$1""#;
    shell.args(["-c", line, "sh", command.as_str().unwrap()]).arg(input);
    shell.env("CLAUDE_PROJECT_DIR", folder).current_dir(&sandbox.root).output().unwrap()
}

fn entries(sandbox: &Sandbox) -> Value {
    read_json(sandbox.home.join(".claude/settings.json"))["hooks"].take()
}

#[track_caller]
fn assert_gated(sandbox: &Sandbox, folders: &str, is_gated: bool) {
    let gate = &entries(sandbox)["PreToolUse"][0]["hooks"][0]["command"];
    for name in folders.split(", ") {
        let folder = sandbox.root.join(name);
        fs::create_dir_all(&folder).unwrap();
        let output = run_entry(sandbox, gate, &folder);
        // With no reviewer, writegate refuses the write.
        let said = String::from_utf8_lossy(&output.stdout);
        assert!(if is_gated { said.contains(r#""deny""#) } else { said.is_empty() }, "{name}: {output:?}");
        assert!(output.status.success() && output.stderr.is_empty(), "{name}: {output:?}");
        let report = Running::start(sandbox.command(&["doctor", "--json"]).current_dir(&folder), "").json();
        assert_eq!(report["agents"][0]["own_writes_gated"] == true, is_gated, "{name}: {report}");
    }
}

#[test]
fn one_set_up_covers_each_worktree_and_sub_folder_and_no_other_repository() {
    let sandbox = Sandbox::new();
    for folder in ["ws", "ws2", "ws/vendor/nested"] {
        repository(&sandbox, folder);
    }
    git(&sandbox, "ws", "worktree add ../earlier");
    sandbox.put("../earlier/sub/a", "");
    set_up(&sandbox, "claude --workspace ../earlier/sub");
    git(&sandbox, "ws", "worktree add ../outside/it's$later");
    git(&sandbox, "ws2", "worktree add ../theirs");
    sandbox.link("../link", "ws");
    assert_gated(&sandbox, "ws, ws/a b/c, link/a b, ws/vendor/nested, earlier/sub, outside/it's$later", true);
    assert_gated(&sandbox, "ws2, theirs, outside, home", false);
    let status = sandbox.program("git").args(["status", "--porcelain", "--ignored"]).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&status.stdout), "?? vendor/\n");
    assert!(unattended(&sandbox, "claude").1.contains("already set up"));
}

#[test]
fn a_bare_repositorys_checkouts_are_covered_from_any_of_them() {
    let sandbox = Sandbox::new();
    repository(&sandbox, "ws");
    git(&sandbox, "", "clone --bare ws shop/.bare");
    sandbox.put("../shop/.git", "gitdir: ./.bare\n");
    git(&sandbox, "shop", "worktree add fix");
    set_up(&sandbox, "claude --workspace ../shop/fix");
    git(&sandbox, "shop", "worktree add ../far");
    assert_gated(&sandbox, "shop, shop/fix, far", true);
    assert_gated(&sandbox, "ws", false);
    set_up(&sandbox, "claude --remove --workspace ../far");
    assert!(!sandbox.home.join(".claude").exists());
}

#[test]
fn neither_a_home_that_is_a_repository_nor_an_empty_git_folder_widens_a_set_up() {
    let sandbox = Sandbox::new();
    repository(&sandbox, "home");
    fs::create_dir(sandbox.root.join("outside/.git")).unwrap();
    git(&sandbox, "home", "worktree add ../dotfiles");
    for folder in ["home/code/shop", "outside/shop", "dotfiles"] {
        sandbox.put(&format!("../{folder}/a"), "");
        set_up(&sandbox, &format!("claude --workspace ../{folder}"));
    }
    assert_gated(&sandbox, "home/code/shop, home/code/shop/sub, outside/shop, dotfiles", true);
    assert_gated(&sandbox, "home/code/other, home/code, outside/other", false);
}

#[test]
fn a_set_up_outlasts_git_init_and_a_move() {
    let sandbox = Sandbox::new();
    set_up(&sandbox, "claude");
    repository(&sandbox, "ws");
    git(&sandbox, "ws", "worktree add ../fix");
    assert_gated(&sandbox, "fix", true);

    repository(&sandbox, "shop");
    set_up(&sandbox, "claude --workspace ../shop");
    fs::rename(sandbox.root.join("shop"), sandbox.root.join("moved")).unwrap();
    set_up(&sandbox, "claude --remove");
    assert_gated(&sandbox, "moved/sub", true);
    assert_gated(&sandbox, "ws, fix", false);
    set_up(&sandbox, "claude --remove --workspace ../moved");
    assert!(!sandbox.home.join(".claude").exists());
    assert!(!fs::read_to_string(sandbox.home.join(".claude.json")).unwrap_or_default().contains("writegate"));
}

#[test]
fn a_set_up_after_a_move_leaves_nothing_for_the_old_path() {
    let sandbox = Sandbox::new();
    repository(&sandbox, "shop");
    set_up(&sandbox, "claude --workspace ../shop");
    fs::rename(sandbox.root.join("shop"), sandbox.root.join("moved")).unwrap();
    set_up(&sandbox, "claude --workspace ../moved");
    assert_gated(&sandbox, "moved", true);
    let servers = sandbox.read("../home/.claude.json");
    assert!(servers.contains("/moved\"") && !servers.contains("/shop\""), "{servers}");
}

#[test]
fn a_list_that_was_saved_with_a_bom_still_holds() {
    let sandbox = Sandbox::new();
    set_up(&sandbox, "claude --user");
    sandbox.put("../home/.claude/writegate/projects", "\u{feff}*\r\n");
    assert_gated(&sandbox, "outside", true);
}

#[test]
fn only_a_carriage_return_is_dropped_from_the_end_of_a_listed_folder() {
    let sandbox = Sandbox::new();
    set_up(&sandbox, "claude --user");
    let root = sandbox.root.display();
    sandbox.put("../home/.claude/writegate/projects", format!("{root}/tab\t\n{root}/plain\r\n"));
    assert_gated(&sandbox, "tab\t, plain", true);
    assert_gated(&sandbox, "tab", false);
}

#[test]
fn the_set_ups_for_a_project_and_for_all_are_removed_one_by_one_or_together() {
    let sandbox = Sandbox::new();
    repository(&sandbox, "ws");
    sandbox.put("../event.json", "");
    sandbox.put("../home/.claude.json", "{}\n");
    let before = sandbox.tree();
    set_up(&sandbox, "claude");
    set_up(&sandbox, "claude --user");
    assert_gated(&sandbox, "ws, outside", true);
    assert!(set_up(&sandbox, "claude --user --remove").contains("It is set up for this project"));
    assert_gated(&sandbox, "ws", true);
    assert_gated(&sandbox, "outside", false);
    assert!(read_json(sandbox.home.join(".claude.json"))["mcpServers"].is_null());

    set_up(&sandbox, "claude --user");
    assert!(set_up(&sandbox, "claude --remove").contains("It is set up for all projects"));
    assert_gated(&sandbox, "ws", true);

    set_up(&sandbox, "claude");
    sandbox.put("../gone/a", "");
    set_up(&sandbox, "claude --workspace ../gone");
    fs::remove_dir_all(sandbox.root.join("gone")).unwrap();
    set_up(&sandbox, "claude --remove --all --workspace ../home");
    assert!(!fs::read_to_string(sandbox.home.join(".claude.json")).unwrap().contains("writegate"));
    assert!(sandbox.tree().keys().eq(before.keys()), "{:?}", sandbox.tree().keys());
}

#[test]
fn with_writegate_broken_or_missing_only_the_projects_writes_stop() {
    let sandbox = Sandbox::new();
    let mut command = Pty::command(&sandbox, &[BINARY, "setup", "claude"]);
    command.env("PATH", "");
    let mut pty = Pty::spawn(command, 400, 300);
    pty.wait_for("[y/n]");
    pty.send("y");
    assert_eq!(pty.exit_code(), 0);
    let (program, own_folder) = (sandbox.state.join("bin/writegate"), sandbox.home.join(".claude/writegate"));
    let entries = entries(&sandbox);
    let groups = entries.as_object().unwrap().values().flat_map(|groups| groups.as_array().unwrap());
    let handlers: Vec<_> = groups.map(|group| &group["hooks"][0]).collect();
    let check = |stops_writes: bool| {
        for (handler, folder) in handlers.iter().flat_map(|it| [(it, "ws"), (it, "outside")]) {
            let output = run_entry(&sandbox, &handler["command"], &sandbox.root.join(folder));
            let said = String::from_utf8_lossy(&output.stderr);
            if stops_writes && folder == "ws" && handler["onFailure"] == "block" {
                assert!(output.status.code() == Some(2) && said.contains(own_folder.to_str().unwrap()), "{output:?}");
            } else {
                assert!(
                    output.status.success() && said.is_empty() && output.stdout.is_empty(),
                    "{handler}: {output:?}"
                );
            }
        }
    };
    fs::remove_file(&program).unwrap();
    check(true);
    fs::write(&program, "#!/bin/sh\necho broken >&2; exit 2\n").unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    check(true);
    fs::remove_dir_all(&own_folder).unwrap();
    check(false);
}
