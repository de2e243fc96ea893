//! Does to a file what models do: fences, escapes, numbers and wraps it.

use fastrand::Rng;

use crate::figures::Target;

pub type Mangle = fn(&str, &str, &mut Rng) -> String;

const NEARLY_ALL: Target = Target::AtLeast(98.0);

pub const MANGLES: [(&str, Mangle, Target); 7] = [
    ("fenced", fence, NEARLY_ALL),
    ("HTML-escaped", escape, NEARLY_ALL),
    ("numbered", number, NEARLY_ALL),
    ("stacked", stack, NEARLY_ALL),
    ("JSON-escaped", escape_twice, NEARLY_ALL),
    // A file whose only quotes are in comments and strings is still valid, and is left as it is.
    ("quotes alone escaped", escape_quotes, Target::None),
    ("in CDATA or call tags", wrap, NEARLY_ALL),
];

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

fn escape_quotes(text: &str, _extension: &str, _rng: &mut Rng) -> String {
    if text.contains('"') { text.replace('\\', "\\\\").replace('"', "\\\"") } else { text.to_owned() }
}

/// As the inside of a JSON string.
fn escape_twice(text: &str, _extension: &str, _rng: &mut Rng) -> String {
    let json = serde_json::Value::from(text).to_string();
    json[1..json.len() - 1].to_owned()
}

fn wrap(text: &str, _extension: &str, rng: &mut Rng) -> String {
    let (before, after) = pick(
        &[
            ("<![CDATA[\n", "]]>\n"),
            ("<![CDATA[", "]]>"),
            ("", "</content>\n"),
            ("", "</content>\n<line_count>40</line_count>\n</write_to_file>"),
            ("", "</parameter>\n</invoke>\n"),
        ],
        rng,
    );
    [before, text, after].concat()
}

/// Two or all three of fences, entities and numbers, in any order.
fn stack(text: &str, extension: &str, rng: &mut Rng) -> String {
    let mut steps: [Mangle; 3] = [fence, escape, number];
    rng.shuffle(&mut steps);
    steps[..rng.usize(2..=3)].iter().fold(text.to_owned(), |text, step| step(&text, extension, rng))
}
