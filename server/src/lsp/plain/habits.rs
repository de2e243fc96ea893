//! How editors differ in naming their workspace, showing a document, and taking a change to a file.

use std::path::PathBuf;

use tower_lsp::lsp_types::InitializeParams;

use crate::guard::real_path;
use crate::places::Places;

/// Outside a repository Helix names no workspace, only the folder that it started in. Being started in the home
/// folder or above it does not make that a workspace.
pub fn starting_folder(editor: &InitializeParams, places: &Places) -> Option<PathBuf> {
    #[expect(deprecated)]
    let folder = PathBuf::from(editor.root_path.as_ref()?);
    let is_too_wide = folder.parent().is_none() || real_path(&places.home).starts_with(real_path(&folder));
    (folder.is_absolute() && !is_too_wide).then_some(folder)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habits {
    /// It moves the focus to any shown document, in a new split unless told to take the focus. It never reloads.
    Helix,
    /// It gives a buffer to the server of its directory's project, and asks before any edit to an outdated buffer.
    Eglot,
    Other,
}

impl Habits {
    pub fn of(editor: &InitializeParams) -> Self {
        match editor.client_info.as_ref().map(|info| info.name.to_lowercase()).as_deref() {
            Some("helix") => Self::Helix,
            Some("eglot") => Self::Eglot,
            _ => Self::Other,
        }
    }

    /// Whether the diff takes the place of the person's file, so that they need taking back afterwards.
    pub fn shows_in_place(self) -> bool {
        self == Self::Helix
    }

    pub fn take_focus(self) -> Option<bool> {
        // Eglot takes any value for `true`.
        (self != Self::Eglot).then_some(self.shows_in_place())
    }

    pub fn code_actions(self) -> &'static str {
        match self {
            Self::Helix => "Space a",
            Self::Eglot => "M-x eglot-code-actions",
            Self::Other => "a code action",
        }
    }

    /// What to do about a buffer that has the file's text, but that the editor takes for changed.
    pub fn after_edit(self) -> &'static str {
        match self {
            Self::Helix => "Clear its [+] with :reload, or with :w! if you have typed since.",
            Self::Eglot | Self::Other => "Its buffer is up to date, and safe to save.",
        }
    }
}
