//! Helix, with no plugin.

use super::{NEW, OLD, manual_blocks, propose, wait_for_server, workspace};
use crate::support::{Pty, Sandbox};

const DOWN: &str = "\x1b[B";

fn start(sandbox: &Sandbox) -> Pty {
    sandbox.put("../home/.config/helix/languages.toml", &manual_blocks("helix", "toml")[0]);
    sandbox.put("a.md", OLD);
    let helix = Pty::start(sandbox, &["hx", "a.md"]);
    helix.wait_for("three");
    wait_for_server(sandbox);
    helix
}

fn choose(helix: &mut Pty, steps_down: usize) {
    helix.send(" a");
    helix.wait_for("Accept: ");
    helix.send(&(DOWN.repeat(steps_down) + "\r"));
}

#[test]
fn accepts_one_proposal_and_rejects_the_next() {
    let sandbox = Sandbox::new();
    let mut helix = start(&sandbox);
    let before = workspace(&sandbox);
    let first = propose(&sandbox, "a.md", NEW);
    helix.wait_for("+FIVE");
    let second = propose(&sandbox, "new/b.md", "fresh\n");
    helix.wait_for("(2 waiting)");

    choose(&mut helix, 0);
    helix.wait_for("Decide with Space a");
    assert_eq!(workspace(&sandbox), before);

    choose(&mut helix, 2);
    assert_eq!(first.json()["status"], "written");
    assert_eq!(sandbox.read("a.md"), NEW);

    helix.wait_for("+fresh");
    let before = workspace(&sandbox);
    choose(&mut helix, 1);
    assert_eq!(second.json()["status"], "rejected");
    helix.wait_for_screen("the written file", |screen| screen.contains("5  FIVE") && !screen.contains("+fresh"));
    assert_eq!(workspace(&sandbox), before);
}

#[test]
fn keeps_unsaved_text_and_saves_as_the_message_says() {
    let sandbox = Sandbox::new();
    let mut helix = start(&sandbox);
    let call = propose(&sandbox, "a.md", NEW);
    helix.wait_for("+FIVE");
    helix.send("ga");
    helix.wait_for("5  five");
    helix.send("imine ");
    helix.wait_for("mine one");
    helix.send("\x1b");
    helix.wait_for(" NOR ");

    choose(&mut helix, 2);
    assert_eq!(call.json()["merged"], true);
    assert_eq!(sandbox.read("a.md"), format!("mine {NEW}"));
    helix.wait_for(":w! if you have typed since");
    helix.send("imore \x1b");
    helix.wait_for_screen("more typing", |screen| screen.contains("mine more") && screen.contains(" NOR "));
    helix.send(":w!\r");
    helix.wait_for("written");
    assert_eq!(sandbox.read("a.md"), format!("mine more {NEW}"));
}

#[test]
fn sends_a_comment_with_the_command_in_the_manual() {
    let sandbox = Sandbox::new();
    let mut helix = start(&sandbox);
    let call = propose(&sandbox, "a.md", NEW);
    helix.wait_for("+FIVE");
    let id = helix.screen().split_once("writegate review ").unwrap().1[..10].to_owned();
    helix.send(&manual_blocks("helix", "text")[0].replace("k3x9q2mf7a", &id).replace('\n', "\r"));
    let outcome = call.json();
    assert_eq!((&outcome["status"], &outcome["comment"]), (&"rejected".into(), &"Keep the old name.".into()));
    assert_eq!(sandbox.read("a.md"), OLD);
}
