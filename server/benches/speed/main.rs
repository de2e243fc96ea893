//! `cargo bench --bench speed [-- WORD…]`: times the release binary, as a whole process over its real protocols,
//! and prints a Markdown table. It fails if a "must reach" is missed, or if a result is wrong.

mod agent;
mod corpus;
mod editor;
mod machine;
mod peer;
mod process;
mod rows;
mod samples;
mod sandbox;
mod table;

use std::process::ExitCode;

use corpus::Corpus;
use rows::GROUPS;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");
const SCRATCH: &str = env!("CARGO_TARGET_TMPDIR");
const WRITEGATE: &str = env!("CARGO_BIN_EXE_writegate");

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this too, unoptimised and without the flag.
    if !std::env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let words: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    run(&words).map_or_else(
        |error| {
            eprintln!("speed: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn run(words: &[String]) -> Result {
    ensure(cfg!(target_os = "linux"), "this benchmark reads /proc, so it runs on Linux only")?;
    let names: Vec<_> = GROUPS.iter().map(|(name, _)| *name).collect();
    for word in words {
        ensure(names.contains(&word.as_str()), format!("no rows are called {word}; choose from {}", names.join(", ")))?;
    }
    let (machine, corpus) = (machine::describe()?, Corpus::gather()?);

    let (mut rows, mut failures) = (Vec::new(), Vec::new());
    for (name, measure) in GROUPS.iter().filter(|(name, _)| words.is_empty() || words.iter().any(|word| word == name)) {
        eprintln!("Measuring {name}");
        match measure(&corpus) {
            Ok(measured) => rows.extend(measured),
            Err(error) => failures.push(format!("{name} could not be measured: {error}")),
        }
    }
    println!("{}\n{machine}", table::render(&rows));
    failures.extend(rows.iter().filter(|row| !row.holds()).map(|row| format!("missed: {}", row.measure)));
    ensure(failures.is_empty(), failures.join("\nspeed: "))
}

fn ensure(holds: bool, complaint: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(complaint.into().into()) }
}
