//! What a path holds, and how that changes.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use writegate_text::outcome::Operation;
use writegate_text::text::{Encoding, FileText};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Place {
    /// The real path, or the one asked for if the guard refused it.
    pub path: PathBuf,
    /// As the caller knows it.
    pub name: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// Text whose characters can all be written in its encoding.
    Text(FileText),
    /// Anything else that a file holds. It can be deleted, moved and restored, but not edited.
    Binary(Arc<Vec<u8>>),
    /// Where the link leads.
    Link(Arc<Vec<u8>>),
    /// An empty folder.
    Folder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    File,
    Link,
    Folder,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// What the system gives a new file. On Windows it is the only mode.
    #[default]
    Default,
    DefaultExecutable,
    Exactly(u32),
}

/// What decides, along with its mode, who may use a file or a folder on Unix.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attributes {
    pub owner: u32,
    pub group: u32,
    /// Names and values, in order. On Linux, the access list is one of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extended: Vec<(OsString, Vec<u8>)>,
}

#[derive(Clone, Debug, Eq)]
pub struct FileState {
    pub content: Content,
    pub mode: Mode,
    /// `None` stands for what the system gives a new file. They only go along with a change, so `==` ignores them.
    pub attributes: Option<Attributes>,
}

/// A `FileState` without its bytes.
#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Form {
    pub kind: Kind,
    pub mode: Mode,
    /// The name of its encoding, if it is text.
    pub encoding: Option<String>,
    pub attributes: Option<Attributes>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub place: Place,
    pub state: FileState,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileChange {
    Create {
        new: Version,
    },
    Modify {
        old: Version,
        new: Version,
    },
    Delete {
        old: Version,
    },
    /// The content and the mode may change too.
    Rename {
        old: Version,
        new: Version,
    },
}

impl Content {
    /// A file's bytes are text if they can be decoded and written back exactly.
    pub fn of(kind: Kind, bytes: &[u8], encoding: Option<Encoding>) -> Self {
        match kind {
            Kind::File => {
                FileText::decode(bytes, encoding).map_or_else(|_| Self::Binary(bytes.to_vec().into()), Self::Text)
            }
            Kind::Link => Self::Link(bytes.to_vec().into()),
            Kind::Folder => Self::Folder,
        }
    }

    pub fn kind(&self) -> Kind {
        match self {
            Self::Text(_) | Self::Binary(_) => Kind::File,
            Self::Link(_) => Kind::Link,
            Self::Folder => Kind::Folder,
        }
    }

    pub fn text(&self) -> Option<&FileText> {
        match self {
            Self::Text(file) => Some(file),
            _ => None,
        }
    }

    /// What a diff shows of it.
    pub fn shown_text(&self) -> Arc<String> {
        self.text().map(|file| file.text.lf.clone()).unwrap_or_default()
    }

    pub fn bytes(&self) -> Cow<'_, [u8]> {
        const ENCODABLE: &str = "a text is checked against its encoding before it becomes content";
        match self {
            Self::Text(file) => match file.text.raw() {
                Cow::Borrowed(raw) => file.charset.encode(raw).expect(ENCODABLE),
                Cow::Owned(raw) => file.charset.encode(&raw).expect(ENCODABLE).into_owned().into(),
            },
            Self::Binary(bytes) | Self::Link(bytes) => Cow::Borrowed(bytes),
            Self::Folder => Cow::Borrowed(&[]),
        }
    }

    /// About how many bytes it has.
    pub fn size(&self) -> usize {
        match self {
            Self::Text(file) => file.text.lf.len(),
            Self::Binary(bytes) | Self::Link(bytes) => bytes.len(),
            Self::Folder => 0,
        }
    }
}

impl Mode {
    pub fn is_executable(self) -> bool {
        match self {
            Self::Default => false,
            Self::DefaultExecutable => true,
            Self::Exactly(bits) => bits & 0o100 != 0,
        }
    }

    /// As with git, whoever may read the file may run it.
    pub(crate) fn with_executable(self, is_executable: bool) -> Self {
        match self {
            _ if cfg!(windows) || self.is_executable() == is_executable => self,
            Self::Exactly(bits) if is_executable => Self::Exactly(bits | 0o100 | ((bits & 0o444) >> 2)),
            Self::Exactly(bits) => Self::Exactly(bits & !0o111),
            _ if is_executable => Self::DefaultExecutable,
            _ => Self::Default,
        }
    }

    /// This mode, with the change from `old` to `new` made to it.
    pub(crate) fn with_change(self, old: Self, new: Self) -> Self {
        if old == new {
            self
        } else if self == old {
            new
        } else {
            self.with_executable(new.is_executable())
        }
    }
}

impl PartialEq for FileState {
    fn eq(&self, other: &Self) -> bool {
        self.content == other.content && self.mode == other.mode
    }
}

impl FileState {
    /// For a file whose attributes are not known, or are left to the system.
    pub fn new(content: Content, mode: Mode) -> Self {
        Self { content, mode, attributes: None }
    }

    pub fn form(&self) -> Form {
        let encoding = self.content.text().map(|file| file.charset.encoding.name().to_owned());
        Form { kind: self.content.kind(), mode: self.mode, encoding, attributes: self.attributes.clone() }
    }

    pub fn restore(form: &Form, bytes: &[u8]) -> Self {
        let content = Content::of(form.kind, bytes, form.encoding());
        Self { content, mode: form.mode, attributes: form.attributes.clone() }
    }
}

impl Form {
    pub fn encoding(&self) -> Option<Encoding> {
        Encoding::for_label(self.encoding.as_ref()?)
    }
}

impl FileChange {
    /// `None` if there is no file on either side.
    pub fn between(old: Option<Version>, new: Option<Version>) -> Option<Self> {
        Some(match (old, new) {
            (None, None) => return None,
            (None, Some(new)) => Self::Create { new },
            (Some(old), None) => Self::Delete { old },
            (Some(old), Some(new)) if old.place.path == new.place.path => Self::Modify { old, new },
            (Some(old), Some(new)) => Self::Rename { old, new },
        })
    }

    pub fn old_version(&self) -> Option<&Version> {
        match self {
            Self::Create { .. } => None,
            Self::Modify { old, .. } | Self::Delete { old } | Self::Rename { old, .. } => Some(old),
        }
    }

    pub fn new_version(&self) -> Option<&Version> {
        match self {
            Self::Delete { .. } => None,
            Self::Create { new } | Self::Modify { new, .. } | Self::Rename { new, .. } => Some(new),
        }
    }

    pub fn versions(&self) -> impl Iterator<Item = &Version> {
        self.old_version().into_iter().chain(self.new_version())
    }

    /// Where the file ends up or, if it goes, where it was.
    pub fn place(&self) -> &Place {
        match self {
            Self::Delete { old } => &old.place,
            Self::Create { new } | Self::Modify { new, .. } | Self::Rename { new, .. } => &new.place,
        }
    }

    pub fn renamed_from(&self) -> Option<&Place> {
        match self {
            Self::Rename { old, .. } => Some(&old.place),
            _ => None,
        }
    }

    pub fn operation(&self) -> Operation {
        match self {
            Self::Create { .. } => Operation::Created,
            Self::Modify { .. } => Operation::Modified,
            Self::Delete { .. } => Operation::Removed,
            Self::Rename { .. } => Operation::Renamed,
        }
    }

    pub(crate) fn changes_nothing(&self) -> bool {
        matches!(self, Self::Modify { old, new } if old.state == new.state)
    }
}
