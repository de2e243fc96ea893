//! Adding and removing on generated configs, with no file involved.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::agents::Agent;
use super::hooks::Hooks;
use super::json::Json;
use super::machine::Launch;
use super::part::{self, Part, ToolList};
use super::receipt::Receipt;
use super::server::Server;
use super::targets::server;

fn launch() -> Launch {
    Launch { command: r#"C:\a "b"\writegate.exe"#.to_owned(), env: [("WRITEGATE_HOME", "/é 'x'".to_owned())].into() }
}

fn add(parts: &[Part], text: &str, receipt: &mut Receipt) -> String {
    parts.iter().fold(text.to_owned(), |text, part| part.add(&text, &launch(), receipt).unwrap())
}

fn codex_hooks() -> Part {
    Part::Hooks(Hooks { agent: Agent::Codex, script: "/a b/writegate/launch.sh".to_owned(), kept_program: None })
}

fn json_parts() -> [Part; 4] {
    let deny = Part::Denied(ToolList { list: &["tools", "deny"], tools: &["Write", "Edit"] });
    [server(Agent::Opencode), Part::DenyWithoutPlugin, deny, codex_hooks()]
}

/// Joins tokens with random space and comments. Each comment is `c` and a number of its own.
fn lay_out(tokens: &str, gaps: &[u8]) -> String {
    let gap = |index: usize| match gaps[index % gaps.len()] {
        0 => format!(" /* c{index}. */ "),
        1 => format!(" // c{index}.\n"),
        2 => format!("\n  // c{index}.\n  "),
        3..=6 => "\n\t".to_owned(),
        7..=10 => " ".to_owned(),
        _ => String::new(),
    };
    tokens.split_whitespace().enumerate().map(|(index, token)| format!("{token}{}", gap(index))).collect()
}

fn json_config() -> impl Strategy<Value = String> {
    let one_of = |choices: &'static [&'static str]| prop::sample::select(choices);
    let settings = (
        one_of(&["", r#""mcp" : { }"#, r#""mcp" : { "other" : { "command" : [ "x" ] } , }"#]),
        one_of(&[
            "",
            r#""permission" : "allow""#,
            r#""permission" : { }"#,
            r#""permission" : { "edit" : "deny" }"#,
            r#""permission" : { "bash" : "ask" , "edit" : { "*.md" : "allow" } }"#,
            r#""permission" : { "edit" : "ask" , "*" : "allow" , "bash" : "ask" }"#,
        ]),
        one_of(&["", r#""tools" : { "deny" : [ ] }"#, r#""tools" : { "deny" : [ "Edit" , "Bash" ] }"#]),
        one_of(&["", r#""size" : 1.50"#, r#""hooks" : { "Stop" : [ { "hooks" : [ { "command" : "x" } ] } ] }"#]),
    );
    (settings, prop::collection::vec(0..16u8, 1..40)).prop_map(|(settings, gaps)| {
        let settings: Vec<_> = <[_; 4]>::from(settings).into_iter().filter(|setting| !setting.is_empty()).collect();
        lay_out(&format!("{{ {} }}", settings.join(" , ")), &gaps)
    })
}

fn toml_config() -> impl Strategy<Value = String> {
    let pieces = prop::sample::subsequence(
        &[
            "# c1.\n",
            "model = 'o' # c2.\n",
            "\n[features] # c3.\napps = false\n",
            "# c4.\n",
            "\n[projects.\"/a\"]\ntrust_level = \"trusted\"\n",
            "\n# c5.",
        ][..],
        0..=6,
    );
    let unusual = ["features = { code_mode = { enabled = true } }\n", "features.apps = false # c1.\n# c2.\n"];
    prop_oneof![9 => pieces.prop_map(|pieces| pieces.concat()), 1 => prop::sample::select(unusual.map(String::from).to_vec())]
}

fn comments(text: &str) -> Vec<usize> {
    (0..100).filter(|index| text.contains(&format!(" c{index}."))).collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::with_cases(250) })]

    #[test]
    fn json_keeps_every_setting_and_comment(original in json_config()) {
        let (parts, mut receipt) = (json_parts(), Receipt::default());
        let added = add(&parts, &original, &mut receipt);
        prop_assert!(parts.iter().all(|part| part.is_in(&added) == Ok(true)));
        let entry = Server { agent: Agent::Opencode, project: None }.entry(&Json::parse(&added).unwrap());
        prop_assert_eq!(entry.unwrap().launch, launch());
        prop_assert_eq!(&add(&parts, &added, &mut Receipt::default()), &added);

        let removed = part::remove(&parts, &added, Some(&receipt)).unwrap();
        let [before, after] = [&original, &removed].map(|text| Json::parse(text).unwrap());
        prop_assert_eq!(after.get(&[]), before.get(&[]));
        prop_assert_eq!(after.keys(&["permission"]), before.keys(&["permission"]));
        prop_assert_eq!(comments(&removed), comments(&original), "{}\n{}", added, removed);

        receipt.remember(&original, &added);
        prop_assert_eq!(receipt.original(&added), Some(original));
    }

    #[test]
    fn toml_keeps_every_setting_and_comment(original in toml_config()) {
        let parts = [Part::CodexYieldTime];
        let added = add(&parts, &original, &mut Receipt::default());
        prop_assert_eq!(parts[0].is_in(&added), Ok(true));
        prop_assert_eq!(&add(&parts, &added, &mut Receipt::default()), &added);
        prop_assert_eq!(comments(&added), comments(&original));
        if !original.starts_with("features") {
            prop_assert!(added.starts_with(&original), "{}", added);
        }

        let removed = part::remove(&parts, &added, None).unwrap();
        prop_assert_eq!(removed.parse::<toml::Table>(), original.parse::<toml::Table>());
        prop_assert_eq!(comments(&removed), comments(&original));
    }
}

#[test]
fn removal_leaves_what_the_person_changed_afterwards() {
    let (parts, mut receipt) = (json_parts(), Receipt::default());
    let added = add(&parts, r#"{"permission": {"edit": "allow"}}"#, &mut receipt);
    let changed = added.replace(r#""allow""#, r#""ask""#).replace(r#""Edit""#, r#""Edit", "Bash""#);
    assert_eq!(receipt.original(&changed), None);
    let removed = Json::parse(&part::remove(&parts, &changed, Some(&receipt)).unwrap()).unwrap();
    assert_eq!(removed.get(&[]), Some(json!({"permission": {"edit": {"*": "ask"}}, "tools": {"deny": ["Bash"]}})));
}

#[test]
fn an_old_entry_is_corrected_and_keeps_the_persons_fields() {
    let old = json!({"mcpServers": {"writegate": {
        "command": "/gone", "args": ["mcp", "--workspace", "/w"], "disabled": true, "timeout": 9,
        "env": {"XDG_CONFIG_HOME": "/old", "MINE": "1"},
    }}});
    let added = add(&[server(Agent::Roo)], &old.to_string(), &mut Receipt::default());
    let expected = json!({
        "command": launch().command, "args": ["mcp", "--workspace", "/w", "--timeout", "6"], "timeout": 9,
        "env": {"WRITEGATE_HOME": "/é 'x'", "MINE": "1"},
    });
    assert_eq!(Json::parse(&added).unwrap().get(&["mcpServers", "writegate"]), Some(expected));
}

#[test]
fn of_two_equal_keys_the_last_is_edited() {
    let deny = Part::Denied(ToolList { list: &["deny"], tools: &["b"] });
    let added = add(&[deny], r#"{"deny": [], "deny": ["a"]}"#, &mut Receipt::default());
    assert_eq!(added, r#"{"deny": [], "deny": ["a", "b"]}"#);
}

#[test]
fn the_persons_hook_in_writegates_group_stays() {
    let parts = [codex_hooks()];
    let mut config: serde_json::Value = serde_json::from_str(&add(&parts, "", &mut Receipt::default())).unwrap();
    config["hooks"]["Stop"][0]["hooks"].as_array_mut().unwrap().push(json!({"command": "mine"}));
    assert_eq!(add(&parts, &config.to_string(), &mut Receipt::default()), config.to_string());
    let removed = Json::parse(&part::remove(&parts, &config.to_string(), None).unwrap()).unwrap();
    assert_eq!(removed.get(&["hooks", "Stop"]), Some(json!([{"hooks": [{"command": "mine"}]}])));
}

#[test]
fn a_switch_for_codexs_code_mode_keeps_its_value() {
    let added = add(&[Part::CodexYieldTime], "[features]\ncode_mode = false # Off.\n", &mut Receipt::default());
    assert_eq!(added, "[features]\ncode_mode = { enabled = false, default_exec_yield_time_ms = 86400000 } # Off.\n");
}

#[test]
fn only_cline_on_windows_gets_a_path_with_a_space_in_quotes() {
    let path = r"C:\Users\A B\writegate.exe";
    let spell = |agent, is_windows| Server { agent, project: None }.spell(path, is_windows);
    assert_eq!(spell(Agent::Cline, true), format!("\"{path}\""));
    assert_eq!([spell(Agent::Cline, false), spell(Agent::Roo, true)], [path, path]);
}
