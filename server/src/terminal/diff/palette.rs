//! The colours of a diff, for a dark background, a light one, or one that the terminal does not reveal.

use std::env;
use std::time::Duration;

use anstyle::{Ansi256Color, AnsiColor, Color, RgbColor, Style};
use terminal_colorsaurus::{QueryOptions, ThemeMode};

use super::syntax::Token;

/// Only a terminal that answers nothing, or a very distant one, takes this long.
const MAX_QUERY_TIME: Duration = Duration::from_millis(200);

/// One of the terminal's 256 colours for each `Token`, in that type's order.
type TokenColours = [u8; 6];
const ON_DARK: TokenColours = [249, 186, 212, 183, 117, 122];
const ON_LIGHT: TokenColours = [241, 94, 126, 55, 25, 23];
const ON_EITHER: TokenColours = [243, 130, 133, 98, 32, 30];

#[derive(Clone, Copy)]
pub struct Palette {
    pub removed: LineStyle,
    pub added: LineStyle,
    pub context: LineStyle,
}

#[derive(Clone, Copy)]
pub struct LineStyle {
    pub text: Style,
    pub changed_word: Style,
    tokens: Option<TokenColours>,
}

impl Palette {
    /// Red and green text with no syntax colour, for a terminal with few colours or none.
    pub const BASIC: Self = Self {
        removed: LineStyle::basic(AnsiColor::Red.on_default()),
        added: LineStyle::basic(AnsiColor::Green.on_default()),
        context: LineStyle::basic(Style::new()),
    };

    /// Asks the terminal for its background. Nothing else may be reading its keys.
    pub fn detect() -> Self {
        let term = env::var("TERM").unwrap_or_default();
        if matches!(term.as_str(), "linux" | "ansi") || term.starts_with("vt") && !term.starts_with("vte") {
            return Self::BASIC;
        }
        let mut options = QueryOptions::default();
        options.timeout = MAX_QUERY_TIME;
        let has_true_colour = env::var("COLORTERM").is_ok_and(|depth| depth == "truecolor" || depth == "24bit");
        // The library's own comparison needs libm, which every hook would then have to load.
        let luma = |colour: &terminal_colorsaurus::Color| {
            2 * u32::from(colour.r) + 7 * u32::from(colour.g) + u32::from(colour.b)
        };
        let mode = terminal_colorsaurus::color_palette(options).ok().map(|palette| {
            if luma(&palette.background) > luma(&palette.foreground) { ThemeMode::Light } else { ThemeMode::Dark }
        });
        Self::for_background(mode, has_true_colour)
    }

    pub(super) fn for_background(background: Option<ThemeMode>, has_true_colour: bool) -> Self {
        let tint = |index: u8, (red, green, blue): (u8, u8, u8)| -> Color {
            if has_true_colour { RgbColor(red, green, blue).into() } else { Ansi256Color(index).into() }
        };
        let context = |tokens| LineStyle { tokens: Some(tokens), ..Self::BASIC.context };
        if background == Some(ThemeMode::Light) {
            return Self {
                removed: LineStyle::tinted(16, ON_LIGHT, tint(224, (255, 232, 230)), tint(217, (255, 180, 178))),
                added: LineStyle::tinted(16, ON_LIGHT, tint(194, (222, 250, 226)), tint(120, (150, 232, 168))),
                context: context(ON_LIGHT),
            };
        }
        // A changed line sets both of its colours, so it can be read on a light background too.
        Self {
            removed: LineStyle::tinted(255, ON_DARK, tint(52, (66, 22, 26)), tint(124, (146, 36, 42))),
            added: LineStyle::tinted(255, ON_DARK, tint(22, (16, 54, 28)), tint(28, (22, 110, 50))),
            context: context(if background.is_some() { ON_DARK } else { ON_EITHER }),
        }
    }

    pub fn has_syntax_colour(&self) -> bool {
        self.context.tokens.is_some()
    }
}

impl LineStyle {
    const fn basic(text: Style) -> Self {
        Self { text, changed_word: text.invert(), tokens: None }
    }

    fn tinted(text: u8, tokens: TokenColours, line: Color, word: Color) -> Self {
        let text = Ansi256Color(text);
        Self { text: text.on(line), changed_word: text.on(word).bold(), tokens: Some(tokens) }
    }

    pub fn of_token(&self, token: Token) -> Style {
        let Some(colours) = self.tokens else { return self.text };
        self.text.fg_color(Some(Ansi256Color(colours[token as usize]).into()))
    }
}
