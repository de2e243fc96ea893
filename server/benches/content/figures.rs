//! Counts trials, and prints each share beside its target.

/// A share, in percent.
#[derive(Clone, Copy)]
pub enum Target {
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

/// The figures of one set of packages and wordings.
pub struct Figures {
    set: &'static str,
    rows: Vec<Figure>,
    lists_errors: bool,
}

impl Figures {
    pub fn new(set: &'static str, lists_errors: bool) -> Self {
        Self { set, rows: Vec::new(), lists_errors }
    }

    pub fn record(&mut self, label: &str, target: Target, is_hit: bool, subject: &str) {
        let index = self.rows.binary_search_by(|row| row.label.as_str().cmp(label)).unwrap_or_else(|index| {
            self.rows.insert(index, Figure { label: label.to_owned(), target, hits: 0, trials: 0 });
            index
        });
        self.rows[index].hits += usize::from(is_hit);
        self.rows[index].trials += 1;
        if self.lists_errors && matches!((target, is_hit), (Target::AtMost(_), true) | (Target::AtLeast(_), false)) {
            eprintln!("{label}: {is_hit} for {subject}");
        }
    }

    pub fn are_met(&self) -> bool {
        self.rows.iter().all(Figure::is_met)
    }
}

pub fn print(sets: &[Figures]) {
    println!("| Measure | Must reach | {} |", sets.iter().map(|figures| figures.set).collect::<Vec<_>>().join(" | "));
    println!("|---|---|{}", "---|".repeat(sets.len()));
    for (index, row) in sets[0].rows.iter().enumerate() {
        match row.target {
            Target::AtMost(limit) => print!("| {} | ≤ {limit}% |", row.label),
            Target::AtLeast(limit) => print!("| {} | ≥ {limit}% |", row.label),
            Target::None => print!("| {} | |", row.label),
        }
        for figure in sets.iter().map(|figures| &figures.rows[index]) {
            let verdict = if figure.is_met() { "" } else { " MISSED" };
            print!(" {:.1}% ({} of {}){verdict} |", figure.percent(), figure.hits, figure.trials);
        }
        println!();
    }
}
