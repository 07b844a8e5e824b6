//! The names that a project gives to what it stores. None is used twice, so a stale one finds nothing.

use rusqlite::ToSql;
use rusqlite::types::{Assign, FromSql, FromSqlResult, ValueRef};

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) i64);

        impl ToSql for $name {
            fn to_sql(&self, column: Assign) -> rusqlite::Result<()> {
                self.0.to_sql(column)
            }
        }

        impl FromSql for $name {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                value.as_i64().map(Self)
            }
        }
    };
}

id! {
    /// Picks out an experiment of one project.
    ExperimentId
}
id! {
    /// Picks out a recording of one project, stand-alone or part of a comparison.
    RecordingId
}
id! {
    /// Picks out a comparison of one project.
    ComparisonId
}
