//! The ids of things. Each has a type of its own, so that one can't be passed for another. All are plain strings in
//! JSON and in the database, and can be read as a `&str`.

use std::borrow::Borrow;

use derive_more::{Deref, Display, Into};
use rusqlite::types::{Assign, FromSql, FromSqlResult, ToSql, ValueRef};
use serde::{Deserialize, Serialize};

macro_rules! id_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Deref, Display, Into)]
        #[serde(transparent)]
        #[deref(forward)]
        pub struct $name(String);

        impl $name {
            /// For an id that arrives as text. Nothing with that id need exist.
            pub fn new(id: impl Into<String>) -> Self {
                Self(id.into())
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl ToSql for $name {
            fn to_sql(&self, parameter: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(parameter)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef) -> FromSqlResult<Self> {
                String::column_result(value).map(Self)
            }
        }
    };
}

id_type! {
    /// One proposal, from its arrival to its entry in history.
    ReviewId
}
id_type! {
    /// A task, as people type it. A script chooses its own, so two workspaces can have the same.
    TaskId
}
id_type! {
    /// Equal only for the same task of the same caller, by the same way in, in the same workspace. It is never shown.
    TaskKey
}
id_type! {
    /// As a `TaskKey`, for all tasks of one conversation.
    ConversationKey
}
id_type! {
    /// A person's approval in advance.
    GrantId
}
id_type! {
    /// A running writegate process. Unlike the system's process ids, it is never used again.
    ProcessId
}
