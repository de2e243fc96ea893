//! `write`, `call` and `undo` asking on their own terminal.

use std::io::Read;

use portable_pty::{PtySize, native_pty_system};
use rustix::process::Signal;

use super::*;
use crate::support::wait_until;

#[test]
fn y_writes_and_nothing_changes_before() {
    let sandbox = Sandbox::new();
    let before = sandbox.tree();
    let mut pty = write(&sandbox, "new/a.txt", "hello\n");
    assert!(pty.screen().contains("writegate write wants to create new/a.txt  +1 -0"), "{}", pty.screen());
    assert!(pty.screen().contains("1 +hello"));
    assert_eq!(sandbox.tree(), before);
    pty.send("y");
    assert_eq!(outcome(&sandbox, &mut pty)["status"], "written");
    assert_eq!((pty.exit_code(), sandbox.read("new/a.txt").as_str()), (0, "hello\n"));
}

#[test]
fn a_call_is_decided_by_one_key_on_any_terminal() {
    let call =
        "<write_to_file>\n<path>a.txt</path>\n<content>\nnew\n</content>\n<line_count>1</line_count>\n</write_to_file>";
    let keys = [("y", "written"), ("y\n", "written"), ("Y\r", "written"), ("n", "rejected"), ("n\n", "rejected")];
    for (term, size) in [(None, 0), (Some("dumb"), 0), (Some("xterm"), 40)] {
        for (keys, status) in keys {
            let sandbox = Sandbox::new();
            sandbox.put("a.txt", "old\n");
            let mut command = one_call(&sandbox, &["call"], call);
            match term {
                Some(term) => command.env("TERM", term),
                None => command.env_remove("TERM"),
            }
            let mut pty = Pty::spawn(command, size, size);
            wait_for_prompt_after(&pty, "+new");
            assert_eq!(sandbox.read("a.txt"), "old\n");
            pty.send(keys);
            assert_eq!(outcome(&sandbox, &mut pty)["status"], status, "{keys:?} on {term:?}");
            assert_eq!(sandbox.read("a.txt"), if status == "written" { "new\n" } else { "old\n" });
            assert_eq!(pty.raw().contains('\x1b'), size > 0, "{:?}", pty.raw());
        }
    }
}

#[test]
fn keys_typed_before_the_diff_decide_nothing() {
    for early in ["y", "y\n", "yyy\ny"] {
        let sandbox = Sandbox::new();
        let script = r#"until [ -e "$WRITEGATE_HOME/go" ]; do sleep 0.02; done; echo new | writegate write a.txt"#;
        let mut pty = Pty::start(&sandbox, &["sh", "-c", script]);
        pty.send(early);
        pty.wait_for(early.trim());
        fs::write(sandbox.state.join("go"), "").unwrap();
        pty.wait_for(PROMPT);
        pty.send("n");
        assert_eq!(pty.exit_code(), 1);
        assert!(!sandbox.ws.join("a.txt").exists());
    }
}

#[test]
fn pasted_text_decides_nothing() {
    let sandbox = Sandbox::new();
    let mut pty = write(&sandbox, "a.txt", "new\n");
    for (count, paste) in ["\x1b[200~y\x1b[201~", "\x1b[200~y\n\x1b[201~", "yes, do\n", "any"].into_iter().enumerate() {
        pty.send(paste);
        pty.wait_for_screen("the hint", |screen| screen.matches("Pasted text decides nothing").count() > count);
    }
    pty.send("n");
    assert_eq!(outcome(&sandbox, &mut pty)["status"], "rejected");
}

#[test]
fn enter_and_escape_sequences_decide_nothing() {
    let sandbox = Sandbox::new();
    // Alt-y, a status report, a mode report, F2, and an Alt-] that opens a sequence and never ends it.
    for keys in ["\r", "\x1by", "\x1b[0n", "\x1b[?1;2$y", "\x1bOQ", "\x1b]"] {
        let mut pty = write(&sandbox, "a.txt", "new\n");
        pty.send(keys);
        wait_until("it answers a later key", || {
            // Keys in quicker succession would be taken for a paste.
            std::thread::sleep(std::time::Duration::from_millis(200));
            pty.send("?");
            pty.screen().contains("accept: write the file as shown")
        });
        pty.send("\x03");
        assert_eq!(outcome(&sandbox, &mut pty)["status"], "cancelled", "{keys:?}");
    }
}

#[test]
fn every_ending_restores_the_terminal() {
    let keys = [("y", "written"), ("n", "rejected"), ("q", "cancelled"), ("\x03", "cancelled"), ("\x04", "cancelled")];
    let keys = keys.map(|(key, status)| (Ok(key), status));
    let signals = [Signal::INT, Signal::TERM, Signal::HUP].map(|signal| (Err(signal), "cancelled"));
    for (ending, status) in keys.into_iter().chain(signals) {
        let sandbox = Sandbox::new();
        let script = r#"cd "$WRITEGATE_HOME"; stty -g >before; echo new >input
            sh -c 'echo $$ >pid; exec <input >outcome; cd ../ws; exec writegate write a.txt --json'
            stty -g >after; echo ended"#;
        let mut pty = asked(Pty::command(&sandbox, &["sh", "-c", script]));
        let read = |name| fs::read_to_string(sandbox.state.join(name)).unwrap();
        match ending {
            Ok(key) => pty.send(key),
            Err(sent) => signal(read("pid").trim().parse().unwrap(), sent),
        }
        assert_eq!(outcome(&sandbox, &mut pty)["status"], status, "{ending:?}");
        assert_eq!(read("before"), read("after"), "{ending:?}");
        assert_eq!(sandbox.ws.join("a.txt").exists(), status == "written");
        pty.wait_for("ended");
        assert!(pty.raw().rfind("\x1b[?2004l") > pty.raw().rfind("\x1b[?2004h"), "pastes are still marked");
    }
}

#[test]
fn a_terminal_that_goes_away_cancels() {
    let sandbox = Sandbox::new();
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    let mut child = pair.slave.spawn_command(one_call(&sandbox, &["write", "a.txt"], "new\n")).unwrap();
    let mut reader = pair.master.try_clone_reader().unwrap();
    drop(pair);
    // The terminal closes with its last reader.
    std::thread::spawn(move || {
        let (mut seen, mut chunk) = (String::new(), [0; 512]);
        while !seen.contains("y/n")
            && let Ok(size @ 1..) = reader.read(&mut chunk)
        {
            seen += &String::from_utf8_lossy(&chunk[..size]);
        }
    });
    wait_until("it ends", || child.try_wait().unwrap().is_some());
    assert!(fs::read_to_string(sandbox.state.join("outcome")).unwrap().contains(r#""status":"cancelled""#));
    assert!(!sandbox.ws.join("a.txt").exists());
}

#[test]
fn a_timeout_cancels() {
    let sandbox = Sandbox::new();
    let mut pty = Pty::spawn(one_call(&sandbox, &["write", "a.txt", "--timeout", "0.5"], "new\n"), 30, 120);
    assert_eq!(outcome(&sandbox, &mut pty)["status"], "cancelled");
    assert!(!sandbox.ws.join("a.txt").exists());
}

#[test]
fn an_auto_approved_write_leaves_the_terminal_alone() {
    let sandbox = Sandbox::unattended();
    let mut pty = Pty::start(&sandbox, &["sh", "-c", "echo new | writegate write a.txt >/dev/null; printf ended"]);
    pty.wait_for("ended");
    assert_eq!((pty.exit_code(), pty.raw().as_str(), sandbox.read("a.txt").as_str()), (0, "ended", "new\n"));
}

#[test]
fn a_background_job_has_no_reviewer() {
    let sandbox = Sandbox::new();
    Pty::start(&sandbox, &["sh", "-c", "set -m; echo new | writegate write a.txt & wait"]).wait_for("no_reviewer");
}

#[test]
fn undoing_a_new_file_asks_and_offers_no_editing() {
    let sandbox = Sandbox::unattended();
    sandbox.json(&["write", "a.txt"], "new\n");
    let mut pty = asked(one_call(&sandbox, &["undo"], ""));
    assert!(pty.screen().contains("wants to remove a.txt") && !pty.screen().contains("e edit"), "{}", pty.screen());
    assert_eq!(sandbox.read("a.txt"), "new\n");
    pty.send("y");
    assert_eq!(pty.exit_code(), 0);
    assert!(!sandbox.ws.join("a.txt").exists());
}
