//! The rows, their goals, and the Markdown that shows them.

use crate::samples::Samples;

pub struct Row {
    pub measure: String,
    pub beside: &'static str,
    pub unit: Unit,
    /// Ours, and what it stands beside.
    pub samples: [Samples; 2],
    pub goal: Goal,
}

#[derive(Clone, Copy)]
pub enum Unit {
    Seconds,
    Bytes,
    Count,
}

/// Each has what must be reached, and then the aim.
#[derive(Clone, Copy)]
pub enum Goal {
    /// The other's median is at least so many times ours.
    Better(f64, f64),
    /// Our median is at most so many times the other's.
    Within(f64, f64),
    /// Ours is nothing, whatever the other's is.
    Zero,
}

impl Row {
    pub fn time(measure: impl Into<String>, beside: &'static str, samples: [Samples; 2], goal: Goal) -> Self {
        Self { measure: measure.into(), beside, unit: Unit::Seconds, samples, goal }
    }

    pub fn memory(measure: impl Into<String>, beside: &'static str, samples: [Samples; 2], goal: Goal) -> Self {
        Self { unit: Unit::Bytes, ..Self::time(measure, beside, samples, goal) }
    }

    pub fn holds(&self) -> bool {
        self.reached()[0]
    }

    /// Whether it reaches what it must, and its aim.
    fn reached(&self) -> [bool; 2] {
        let [ours, other] = self.samples.each_ref().map(Samples::median);
        match self.goal {
            Goal::Better(must, aim) => [must, aim].map(|factor| ours * factor <= other),
            Goal::Within(must, aim) => [must, aim].map(|factor| ours <= other * factor),
            Goal::Zero => [ours == 0.0; 2],
        }
    }

    fn cells(&self) -> [String; 8] {
        let [ours, other] = self.samples.each_ref().map(Samples::median);
        let better = if let Unit::Bytes = self.unit { "smaller" } else { "faster" };
        let (ratio, [must, aim]) = match self.goal {
            Goal::Better(must, aim) => {
                (format!("{}× {better}", rounded(other / ours)), [must, aim].map(|factor| format!("≥ {factor}×")))
            }
            Goal::Within(must, aim) => {
                (format!("{}×", rounded(ours / other)), [must, aim].map(|factor| format!("≤ {factor}×")))
            }
            Goal::Zero => (String::new(), ["0", "0"].map(String::from)),
        };
        let result = match self.reached() {
            [false, _] => "**missed**",
            [true, false] => "holds",
            [true, true] => "aim met",
        };
        let [ours, other] = self.samples.each_ref().map(|samples| self.unit.show(samples));
        [self.measure.clone(), ours, self.beside.into(), other, ratio, must, aim, result.into()]
    }
}

impl Unit {
    fn show(self, samples: &Samples) -> String {
        let (scale, name) = match self {
            Self::Seconds => (1e3, "ms"),
            Self::Bytes => (1e-6, "MB"),
            Self::Count => return samples.median().to_string(),
        };
        let [low, median, high] = [0.25, 0.5, 0.75].map(|share| rounded(samples.quantile(share) * scale));
        if samples.0.len() == 1 { format!("{median} {name}") } else { format!("{median} {name} ({low}–{high})") }
    }
}

fn rounded(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

pub fn render(rows: &[Row]) -> String {
    let mut table = String::from("| Measure | writegate | Beside | Its figure | Ratio | Must reach | Aim | Result |\n");
    table += "|---|--:|---|--:|--:|--:|--:|---|\n";
    table.extend(rows.iter().map(|row| format!("| {} |\n", row.cells().join(" | "))));
    table + "\nEach figure is a median, with the middle half of the runs in brackets."
}
