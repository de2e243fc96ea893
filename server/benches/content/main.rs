//! Measures the clean-ups and warnings on real changes, and fails if a figure misses its target.
//!
//! `-- tuning` measures that set alone and lists each file that it gets wrong.

mod lazy;
mod mangle;
mod packages;

use std::process::ExitCode;

use fastrand::Rng;
use packages::{Change, Package};
use writegate::content::{Evidence, clean, truncation, warnings};
use writegate::outcome::{Warning, WarningCode};
use writegate::text::{diff, line_count, normalize};

const FEWEST_CHANGES: usize = 1000;

const SETS: [(&str, &[Package], &str); 2] = [
    ("tuning", packages::TUNING, include_str!("tuning.txt")),
    ("held-out", packages::HELD_OUT, include_str!("held-out.txt")),
];

/// A share, in percent.
#[derive(Clone, Copy)]
enum Target {
    AtMost(f64),
    AtLeast(f64),
    None,
}

struct Figure {
    label: String,
    target: Target,
    hits: usize,
    trials: usize,
}

impl Figure {
    fn percent(&self) -> f64 {
        100.0 * self.hits as f64 / self.trials as f64
    }

    fn is_met(&self) -> bool {
        match self.target {
            Target::AtMost(limit) => self.percent() <= limit,
            Target::AtLeast(limit) => self.percent() >= limit,
            Target::None => true,
        }
    }
}

/// What placeholders say, and the figure that they count towards.
struct Wordings<'a> {
    list: &'a [&'a str],
    label: &'static str,
    target: Target,
}

/// Shows what the shape of a change finds with no help from its words.
const NONSENSE: Wordings = Wordings {
    list: &["zorp vek mulin", "Tavo qesh ulm dranik fo", "ჟღუნ ყვოლ"],
    label: "Placeholders of nonsense words: flagged at their line",
    target: Target::None,
};

struct Trials {
    figures: Vec<Figure>,
    lists_errors: bool,
}

impl Trials {
    fn record(&mut self, label: &str, target: Target, is_hit: bool, subject: &str) {
        let index = self.figures.iter().position(|figure| figure.label == label).unwrap_or_else(|| {
            self.figures.push(Figure { label: label.to_owned(), target, hits: 0, trials: 0 });
            self.figures.len() - 1
        });
        self.figures[index].hits += usize::from(is_hit);
        self.figures[index].trials += 1;
        if self.lists_errors && matches!((target, is_hit), (Target::AtMost(_), true) | (Target::AtLeast(_), false)) {
            eprintln!("{label}: {is_hit} for {subject}");
        }
    }

    fn as_published(&mut self, change: &Change) {
        let is_altered = [true, false].into_iter().any(|has_old| cleaned(change, &change.new, has_old) != change.new);
        self.record(
            "Real changes: altered, with or without the old file",
            Target::AtMost(0.0),
            is_altered,
            &change.name,
        );
        let alarms = alarms(change, &normalize(change.new.clone()));
        let subject = format!("{} {:?}", change.name, alarms.iter().map(|alarm| alarm.line).collect::<Vec<_>>());
        self.record("Real changes: `omission` or `truncated`", Target::AtMost(0.5), !alarms.is_empty(), &subject);
    }

    fn mangled(&mut self, change: &Change, extension: &str, rng: &mut Rng) {
        for (how, mangle) in mangle::MANGLES {
            let sent = mangle(&change.new, extension, rng);
            if sent == change.new {
                continue;
            }
            for (has_old, file) in [(true, "with the old file"), (false, "as a new file")] {
                let restored = cleaned(change, &sent, has_old);
                // A closing fence needs a line end before it, which stays unless the old file shows that it had none.
                let may_gain_a_newline = !change.new.ends_with('\n') && (!has_old || change.old.ends_with('\n'));
                let is_restored = restored == change.new || may_gain_a_newline && restored == change.new.clone() + "\n";
                let subject = format!("{} {:?}", change.name, sent.chars().take(30).collect::<String>());
                self.record(&format!("Restored: {how}, {file}"), Target::AtLeast(98.0), is_restored, &subject);
            }
        }
    }

    fn lazy(&mut self, change: &Change, syntax: (&str, &str), wordings: &Wordings, rng: &mut Rng) {
        let new = normalize(change.new.clone());
        let Some((sent, placeholders)) = lazy::rewrite(&change.old, &new, syntax, wordings.list, rng) else { return };
        let alarms = alarms(change, &sent);
        for line in placeholders {
            let is_flagged = alarms.iter().any(|alarm| alarm.line == Some(line));
            let subject = format!("{}:{line} {:?}", change.name, sent.lines().nth(line - 1).unwrap_or_default());
            self.record(wordings.label, wordings.target, is_flagged, &subject);
        }
    }
}

fn cleaned(change: &Change, sent: &str, has_old: bool) -> String {
    clean(sent.to_owned(), &Evidence { name: &change.name, old: has_old.then_some(&change.old), model: None }).0
}

/// The warnings that text was left out, when `line_count` matches the text sent.
fn alarms(change: &Change, sent: &str) -> Vec<Warning> {
    let mut alarms = warnings(&change.name, &change.old, sent, &diff(&change.old, sent));
    alarms.retain(|warning| warning.code == WarningCode::Omission);
    alarms.extend(truncation(sent, line_count(sent)));
    alarms
}

fn measure(packages: &[Package], wordings: &str, lists_errors: bool) -> Vec<Figure> {
    let changes: Vec<_> = packages.iter().flat_map(packages::changes).collect();
    assert!(changes.len() >= FEWEST_CHANGES, "only {} changes were found", changes.len());
    let list: Vec<_> = wordings.lines().collect();
    let wordings =
        Wordings { list: &list, label: "Placeholders: flagged at their line", target: Target::AtLeast(95.0) };
    let mut trials = Trials { figures: Vec::new(), lists_errors };
    for (seed, change) in (0..).zip(&changes) {
        trials.as_published(change);
        let extension = change.name.rsplit('.').next().unwrap_or_default();
        if let Some(syntax) = lazy::comment_syntax(extension).filter(|_| !change.new.trim().is_empty()) {
            let rng = &mut Rng::with_seed(seed);
            trials.mangled(change, extension, rng);
            trials.lazy(change, syntax, &wordings, rng);
            trials.lazy(change, syntax, &NONSENSE, rng);
        }
    }
    let section = |label: &str| {
        ["Real changes: altered", "Real", "Restored", "Placeholders:"].iter().position(|start| label.starts_with(start))
    };
    trials.figures.sort_by_key(|figure| (section(&figure.label).unwrap_or(usize::MAX), figure.label.clone()));
    trials.figures
}

fn main() -> ExitCode {
    let is_tuning = std::env::args().any(|argument| argument == "tuning");
    let sets = &SETS[..if is_tuning { 1 } else { SETS.len() }];
    let results: Vec<_> = sets.iter().map(|(_, packages, wordings)| measure(packages, wordings, is_tuning)).collect();

    println!("| Measure | Must reach | {} |", sets.iter().map(|set| set.0).collect::<Vec<_>>().join(" | "));
    println!("|---|---|{}", "---|".repeat(sets.len()));
    for (row, figure) in results[0].iter().enumerate() {
        match figure.target {
            Target::AtMost(limit) => print!("| {} | ≤ {limit}% |", figure.label),
            Target::AtLeast(limit) => print!("| {} | ≥ {limit}% |", figure.label),
            Target::None => print!("| {} | |", figure.label),
        }
        for figure in results.iter().map(|figures| &figures[row]) {
            let verdict = if figure.is_met() { "" } else { " MISSED" };
            print!(" {:.1}% ({} of {}){verdict} |", figure.percent(), figure.hits, figure.trials);
        }
        println!();
    }
    if results.iter().flatten().all(Figure::is_met) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
