//! Line ends, kept apart from the text so that diffs ignore them and untouched lines keep theirs.

use std::borrow::Cow;
use std::sync::Arc;

use super::{diff, newlines};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum LineEnd {
    Lf,
    CrLf,
    Cr,
}

/// Each line's end, in a text that has any.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LineEnds {
    All(LineEnd),
    Mixed(Arc<[LineEnd]>),
}

/// A text with `\n` line ends, and the ends that it really has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Text {
    pub lf: Arc<String>,
    pub ends: LineEnds,
}

/// The text with `\n` for every line end. Like LSP, this takes a lone CR for one.
pub fn normalize(text: String) -> String {
    if has_cr(&text) { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}

fn has_cr(text: &str) -> bool {
    memchr::memchr(b'\r', text.as_bytes()).is_some()
}

impl Text {
    pub fn new(raw: String) -> Self {
        if !has_cr(&raw) {
            return Self { lf: raw.into(), ends: LineEnds::All(LineEnd::Lf) };
        }
        let bytes = raw.as_bytes();
        let ends = memchr::memchr2_iter(b'\r', b'\n', bytes).filter_map(|at| match bytes[at] {
            b'\r' => (bytes.get(at + 1) != Some(&b'\n')).then_some(LineEnd::Cr),
            _ => Some(if at > 0 && bytes[at - 1] == b'\r' { LineEnd::CrLf } else { LineEnd::Lf }),
        });
        let ends = LineEnds::from_each(ends.collect());
        Self { lf: normalize(raw).into(), ends }
    }

    /// The text with its real line ends.
    pub fn raw(&self) -> Cow<'_, str> {
        match &self.ends {
            LineEnds::All(LineEnd::Lf) => Cow::Borrowed(&self.lf),
            LineEnds::All(end) => self.lf.replace('\n', end.as_str()).into(),
            LineEnds::Mixed(ends) => {
                let mut raw = String::with_capacity(self.lf.len() + ends.len());
                let mut ends = ends.iter();
                for line in self.lf.split('\n') {
                    raw.push_str(line);
                    let end = ends.next().map_or("", |end| end.as_str());
                    // A CR and then an empty line's LF would read back as one line end.
                    raw.push_str(if end == "\n" && raw.ends_with('\r') { "\r\n" } else { end });
                }
                raw.into()
            }
        }
    }

    /// Another version of this text, with this one's line ends: kept and replaced lines have their own, and new
    /// lines the commonest.
    pub fn revised(&self, lf: Arc<String>) -> Self {
        let LineEnds::Mixed(old) = &self.ends else { return Self { lf, ends: self.ends.clone() } };
        let count = |end| old.iter().filter(|&&other| other == end).count();
        let kinds = [LineEnd::Cr, LineEnd::CrLf, LineEnd::Lf];
        let commonest = kinds.into_iter().max_by_key(|&end| count(end)).unwrap_or(LineEnd::Lf);
        let old_end = |line: usize| old.get(line).copied().unwrap_or(commonest);

        let mut ends = Vec::with_capacity(old.len());
        let mut done = 0;
        for hunk in diff(&self.lf, &lf) {
            ends.extend((done..hunk.old.lines.start).map(old_end));
            let replaced = hunk.old.lines.clone().map(old_end);
            ends.extend(replaced.chain(std::iter::repeat(commonest)).take(hunk.new.lines.len()));
            done = hunk.old.lines.end;
        }
        ends.extend((done..old.len()).map(old_end));
        ends.resize(newlines(&lf), commonest);
        Self { lf, ends: LineEnds::from_each(ends) }
    }

    /// This text as it would be stored in place of `old`: with the line ends of `old`, if that has any.
    pub fn in_the_form_of(self, old: &Self) -> Self {
        if !old.has_line_end() {
            return self;
        }
        let mut revised = old.revised(self.lf.clone());
        // A lone CR among other line ends is data, as in a progress bar, so a changed line keeps it.
        if let LineEnds::Mixed(sent) = &self.ends
            && sent.contains(&LineEnd::Cr)
        {
            let mut ends: Vec<_> = (0..sent.len()).map(|line| revised.ends.of_line(line)).collect();
            for line in diff(&old.lf, &self.lf).into_iter().flat_map(|hunk| hunk.new.lines) {
                if sent.get(line) == Some(&LineEnd::Cr) {
                    ends[line] = LineEnd::Cr;
                }
            }
            revised.ends = LineEnds::from_each(ends);
        }
        revised
    }

    pub fn has_line_end(&self) -> bool {
        self.lf.contains('\n')
    }
}

impl LineEnds {
    fn from_each(ends: Vec<LineEnd>) -> Self {
        let first = ends.first().copied().unwrap_or(LineEnd::Lf);
        if ends.iter().all(|&end| end == first) { Self::All(first) } else { Self::Mixed(ends.into()) }
    }

    fn of_line(&self, line: usize) -> LineEnd {
        match self {
            Self::All(end) => *end,
            Self::Mixed(ends) => ends[line],
        }
    }

    /// "CRLF", or "mixed LF and CR".
    pub fn describe(&self) -> String {
        match self {
            Self::All(end) => end.to_string(),
            Self::Mixed(ends) => {
                let present = [LineEnd::Lf, LineEnd::CrLf, LineEnd::Cr].into_iter().filter(|end| ends.contains(end));
                format!("mixed {}", present.map(|end| end.to_string()).collect::<Vec<_>>().join(" and "))
            }
        }
    }
}

impl LineEnd {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Lf => "\n",
            Self::CrLf => "\r\n",
            Self::Cr => "\r",
        }
    }
}
