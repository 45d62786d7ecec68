//! The databases that SQL may be written for, and where they read the same text differently.

use schemars::JsonSchema;
use serde::Deserialize;
use sqlparser::dialect as grammars;

/// A database, with its default settings.
#[derive(Clone, Copy, Debug, Default, Deserialize, JsonSchema, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub(in crate::hybrid) enum Dialect {
    /// Any of the others: what they read differently is refused, or counted as needed.
    #[default]
    Any,
    BigQuery,
    DuckDb,
    /// MySQL or MariaDB.
    #[serde(alias = "mariadb")]
    MySql,
    Oracle,
    #[serde(alias = "postgres")]
    PostgreSql,
    Snowflake,
    Spark,
    Sqlite,
    #[serde(alias = "mssql")]
    SqlServer,
}

/// A rule on where strings, quoted names and comments begin and end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Rule {
    /// `'it\'s'`
    Backslashes,
    /// `E'it\'s'`
    EscapeStrings,
    /// `r'C:\'`, among strings that otherwise have backslashes.
    RawStrings,
    /// `"text"` is no name.
    DoubleQuotedStrings,
    /// `'''it's'''`
    TripleQuotes,
    /// `$$it's$$`
    DollarQuotes,
    /// `$tag$it's$tag$`
    DollarTags,
    /// `q'[it's]'`
    ChosenQuotes,
    /// `[name]`
    Brackets,
    /// `[name]`, unless it looks like an array or a subscript.
    PlainBrackets,
    /// `/* a /* b */ c */`
    NestedComments,
    /// What stands in `/*! ... */` is run.
    ExecutableComments,
    /// `# comment`
    HashComments,
    /// `// comment`
    SlashComments,
    /// `--1` is no comment.
    SpaceAfterDashes,
    /// A carriage return alone does not end a line.
    OnlyLineFeeds,
    /// A comment whose line ends in a backslash goes on.
    ContinuedComments,
}

/// One way to read SQL.
pub(super) type Reading = &'static [Rule];

const COMMON: Reading = {
    use Rule::*;
    &[EscapeStrings, DollarQuotes, DollarTags, PlainBrackets, NestedComments, ExecutableComments]
};

impl Dialect {
    /// Every database that can be named.
    pub(super) const NAMED: [Dialect; 9] = [
        Dialect::BigQuery,
        Dialect::DuckDb,
        Dialect::MySql,
        Dialect::Oracle,
        Dialect::PostgreSql,
        Dialect::Snowflake,
        Dialect::Spark,
        Dialect::Sqlite,
        Dialect::SqlServer,
    ];

    /// Whether the database may be one of these.
    pub(super) fn may_be(self, databases: &[Dialect]) -> bool {
        self == Dialect::Any || databases.contains(&self)
    }

    /// The reading that is parsed, followed by any other that the database may have.
    pub(super) fn readings(self) -> Vec<Reading> {
        use Rule::*;
        match self {
            Dialect::Any => {
                // MySQL with NO_BACKSLASH_ESCAPES, and PostgreSQL without standard_conforming_strings.
                let mut all: Vec<Reading> = vec![
                    COMMON,
                    &[HashComments, SpaceAfterDashes, OnlyLineFeeds, ExecutableComments],
                    &[Backslashes, DollarQuotes, DollarTags, NestedComments],
                ];
                all.extend(Dialect::NAMED.into_iter().flat_map(Dialect::readings));
                all
            }
            Dialect::BigQuery => vec![&[Backslashes, DoubleQuotedStrings, TripleQuotes, HashComments]],
            Dialect::DuckDb | Dialect::PostgreSql => {
                vec![&[EscapeStrings, DollarQuotes, DollarTags, NestedComments]]
            }
            // Whether an executable comment is run depends on the server's version.
            Dialect::MySql => vec![
                &[
                    Backslashes,
                    DoubleQuotedStrings,
                    HashComments,
                    SpaceAfterDashes,
                    OnlyLineFeeds,
                    ExecutableComments,
                ],
                &[Backslashes, DoubleQuotedStrings, HashComments, SpaceAfterDashes, OnlyLineFeeds],
            ],
            Dialect::Oracle => vec![&[ChosenQuotes], &[ChosenQuotes, OnlyLineFeeds]],
            Dialect::Snowflake => vec![
                &[Backslashes, DollarQuotes, SlashComments],
                &[Backslashes, DollarQuotes, SlashComments, OnlyLineFeeds],
            ],
            Dialect::Spark => {
                vec![&[Backslashes, RawStrings, DoubleQuotedStrings, NestedComments, ContinuedComments]]
            }
            Dialect::Sqlite => vec![&[Brackets, OnlyLineFeeds]],
            Dialect::SqlServer => {
                vec![&[Brackets, NestedComments], &[Brackets, NestedComments, OnlyLineFeeds]]
            }
        }
    }

    /// The database's own grammar.
    pub(super) fn grammar(self) -> Option<&'static dyn grammars::Dialect> {
        Some(match self {
            Dialect::Any => return None,
            Dialect::BigQuery => &grammars::BigQueryDialect {},
            Dialect::DuckDb => &grammars::DuckDbDialect {},
            Dialect::MySql => &grammars::MySqlDialect {},
            Dialect::Oracle => &grammars::OracleDialect {},
            Dialect::PostgreSql => &grammars::PostgreSqlDialect {},
            Dialect::Snowflake => &grammars::SnowflakeDialect {},
            Dialect::Spark => &grammars::SparkSqlDialect {},
            Dialect::Sqlite => &grammars::SQLiteDialect {},
            Dialect::SqlServer => &grammars::MsSqlDialect {},
        })
    }
}

/// Standard SQL with the common extensions that the analysis understands.
#[derive(Debug)]
pub(super) struct Common(pub Dialect);

macro_rules! enable {
    ($($feature:ident),*) => {$(
        fn $feature(&self) -> bool {
            true
        }
    )*};
}

/// As in PostgreSQL, anything beyond ASCII counts as a letter, since many scripts need combining marks.
pub(super) fn is_word_part(character: char) -> bool {
    character.is_ascii_alphanumeric()
        || character == '_'
        || !(character.is_ascii() || character.is_whitespace())
}

impl grammars::Dialect for Common {
    fn is_identifier_start(&self, character: char) -> bool {
        is_word_part(character) && !character.is_ascii_digit()
    }

    fn is_identifier_part(&self, character: char) -> bool {
        is_word_part(character) || character == '$'
    }

    fn supports_numeric_prefix(&self) -> bool {
        self.0 == Dialect::MySql
    }

    fn requires_single_line_comment_whitespace(&self) -> bool {
        self.0 == Dialect::MySql
    }

    enable!(
        supports_cte_materialization,
        supports_filter_during_aggregation,
        supports_group_by_expr,
        supports_group_by_with_modifier,
        supports_limit_comma,
        supports_parens_around_table_factor,
        supports_projection_trailing_commas,
        supports_select_wildcard_except,
        supports_select_wildcard_exclude,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg
    );
}
