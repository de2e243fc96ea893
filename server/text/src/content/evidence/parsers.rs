//! Runs real parsers on JSON, TOML and YAML. Only an error's line is kept, since its message may quote the text.
//!
//! Each parser bounds its depth or needs no stack, and YAML is read as events, so no alias is ever expanded.

use std::borrow::Cow;

use foldhash::HashSet;
use jsonc_parser::ParseOptions;
use saphyr_parser::{Event, Parser};
use serde::de::IgnoredAny;

use super::kind::{extension, file_name, is_listed};
use crate::text::line_at;

/// Names and folders of `.json` files whose readers take comments and trailing commas.
const JSONC_NAMES: &str = "tsconfig jsconfig devcontainer eslintrc oxlintrc tslint deno typedoc appsettings \
    language-configuration api-extractor turbo";
const JSONC_FOLDERS: &str = ".vscode .zed .devcontainer";

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "UPPERCASE")]
pub enum Format {
    Json,
    /// JSON with comments and trailing commas.
    #[strum(to_string = "JSON")]
    Jsonc,
    Json5,
    #[strum(to_string = "JSON Lines")]
    JsonLines,
    Toml,
    Yaml,
}

impl Format {
    pub fn of(path: &str) -> Option<Self> {
        let name = file_name(path);
        let allows_comments = || {
            JSONC_NAMES.split(' ').any(|start| name.trim_start_matches('.').starts_with(start))
                || path.split('/').any(|folder| is_listed(JSONC_FOLDERS, folder))
        };
        Some(match (extension(path).as_str(), name.as_str()) {
            ("json", _) if allows_comments() => Self::Jsonc,
            ("json" | "ipynb" | "geojson" | "webmanifest" | "avsc" | "arb" | "har", _) => Self::Json,
            (_, "composer.lock" | "pipfile.lock" | "flake.lock") => Self::Json,
            ("jsonc" | "code-workspace" | "code-snippets" | "eslintrc" | "jshintrc" | "swcrc", _) => Self::Jsonc,
            ("json5" | "babelrc", _) => Self::Json5,
            ("jsonl" | "ndjson", _) => Self::JsonLines,
            ("toml", _) | (_, "cargo.lock" | "poetry.lock" | "uv.lock" | "pipfile") => Self::Toml,
            ("yaml" | "yml" | "cff", _) => Self::Yaml,
            _ => return None,
        })
    }

    /// The next more forgiving dialect, which a file of this name may be written in all the same.
    pub(crate) fn looser(self) -> Option<Self> {
        match self {
            Self::Json => Some(Self::Jsonc),
            Self::Jsonc => Some(Self::Json5),
            _ => None,
        }
    }

    pub fn accepts(self, text: &str) -> bool {
        self.error_line(text).is_none()
    }

    /// The line of the first syntax error, from 1.
    pub(crate) fn error_line(self, text: &str) -> Option<usize> {
        match self {
            Self::Json => Some(serde_json::from_str::<IgnoredAny>(text).err()?.line()),
            Self::Jsonc => loose_json_error_line(text, false),
            Self::Json5 => loose_json_error_line(text, true),
            Self::JsonLines => {
                let is_broken = |line: &str| !line.trim().is_empty() && !Self::Json.accepts(line);
                Some(text.lines().position(is_broken)? + 1)
            }
            Self::Toml => {
                let start = toml::de::DeTable::parse(text).err()?.span().map_or(0, |span| span.start);
                Some(line_at(text, text.floor_char_boundary(start)))
            }
            Self::Yaml => yaml_error_line(text),
        }
    }
}

fn loose_json_error_line(text: &str, is_json5: bool) -> Option<usize> {
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_missing_commas: false,
        allow_loose_object_property_names: is_json5,
        allow_single_quoted_strings: is_json5,
        allow_hexadecimal_numbers: is_json5,
        allow_unary_plus_numbers: is_json5,
        allow_bare_decimal_point_numbers: is_json5,
        allow_non_finite_numbers: is_json5,
        allow_extended_string_escapes: is_json5,
    };
    Some(jsonc_parser::parse_to_value(text, &options).err()?.line_display())
}

/// A YAML collection that has not ended yet.
enum Collection<'a> {
    Sequence,
    Mapping { keys: HashSet<Cow<'a, str>>, is_at_a_key: bool },
}

/// A repeated key counts too: YAML forbids it, and loaders either fail or drop a value.
fn yaml_error_line(text: &str) -> Option<usize> {
    let mut open = Vec::new();
    for parsed in Parser::new_from_str(text) {
        let (event, span) = match parsed {
            Ok(parsed) => parsed,
            Err(error) => return Some(error.marker().line()),
        };
        if matches!(event, Event::MappingEnd | Event::SequenceEnd) {
            open.pop();
            continue;
        }
        if let Some(Collection::Mapping { keys, is_at_a_key }) = open.last_mut() {
            if *is_at_a_key
                && let Event::Scalar(key, ..) = &event
                && key != "<<"
                && !keys.insert(key.clone())
            {
                return Some(span.start.line());
            }
            *is_at_a_key = !*is_at_a_key;
        }
        match event {
            Event::MappingStart(..) => open.push(Collection::Mapping { keys: HashSet::default(), is_at_a_key: true }),
            Event::SequenceStart(..) => open.push(Collection::Sequence),
            _ => {}
        }
    }
    None
}
