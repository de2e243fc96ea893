//! Does to a file what models do: fences, escapes and numbers it.

use fastrand::Rng;

pub type Mangle = fn(&str, &str, &mut Rng) -> String;

pub const MANGLES: [(&str, Mangle); 4] =
    [("fenced", fence), ("escaped", escape), ("numbered", number), ("stacked", stack)];

fn pick<T: Copy>(choices: &[T], rng: &mut Rng) -> T {
    choices[rng.usize(..choices.len())]
}

fn fence(text: &str, extension: &str, rng: &mut Rng) -> String {
    let marks = pick(&["```", "```", "````", "~~~"], rng);
    let label = pick(&[extension, extension, ""], rng);
    let gap = if text.ends_with('\n') { "" } else { "\n" };
    format!("{marks}{label}\n{text}{gap}{marks}{}", pick(&["", "\n"], rng))
}

fn escape(text: &str, _extension: &str, rng: &mut Rng) -> String {
    let quotes = [("&quot;", "&#39;"), ("&quot;", "&#x27;"), ("&quot;", "&apos;"), ("&#34;", "&#39;"), ("\"", "'")];
    let (double, single) = pick(&quotes, rng);
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', double).replace('\'', single)
}

fn number(text: &str, _extension: &str, rng: &mut Rng) -> String {
    let width = text.lines().count().to_string().len();
    let style = rng.usize(..7);
    let prefix = |number: usize| match style {
        0 => format!("{number} | "),
        1 => format!("{number:width$} | "),
        2 => format!("{number:6}\t"),
        3 => format!("{number:6}→"),
        4 => format!("{number}\t"),
        5 => format!("{number:05}| "),
        _ => format!("{number}: "),
    };
    text.split_inclusive('\n').zip(1..).map(|(line, number)| prefix(number) + line).collect()
}

/// Two or all three, in any order.
fn stack(text: &str, extension: &str, rng: &mut Rng) -> String {
    let mut steps: [Mangle; 3] = [fence, escape, number];
    rng.shuffle(&mut steps);
    steps[..rng.usize(2..=3)].iter().fold(text.to_owned(), |text, step| step(&text, extension, rng))
}
