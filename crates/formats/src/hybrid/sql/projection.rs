//! The select list.

use std::sync::Arc;

use sqlparser::ast::{
    ExcludeSelectItem, Expr, Ident, SelectItem, SelectItemQualifiedWildcardKind, WildcardAdditionalOptions,
};

use super::binder::{Binder, Bound};
use super::expression::{Term, Trace};
use super::name::{Name, parts};
use super::scope::{FieldId, Output};

const MAX_OUTPUTS: usize = 10_000;

/// The name that an output takes from its column.
fn implied_name(expression: &Expr) -> Option<&Ident> {
    match expression {
        Expr::Identifier(name) => Some(name),
        Expr::CompoundIdentifier(parts) => parts.last(),
        Expr::Nested(inner) => implied_name(inner),
        _ => None,
    }
}

impl Binder<'_> {
    /// Adds an item's outputs to the block.
    pub fn select_item(&mut self, item: &SelectItem, star_is_unread: bool) -> Bound<()> {
        let (qualifier, options) = match item {
            SelectItem::UnnamedExpr(expr) => return self.output(expr, implied_name(expr)),
            SelectItem::ExprWithAlias { expr, alias } => return self.output(expr, Some(alias)),
            SelectItem::Wildcard(options) => (None, options),
            SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), options) => {
                (Some(parts(name).ok_or_else(|| self.unsupported("this name"))?), options)
            }
            other => return Err(self.unsupported_node(other, "this item of the select list")),
        };
        let (level, mut fields) = self.star(qualifier.as_deref())?;
        for column in self.left_out(options)? {
            let left_out = self.only_column(level, &fields, &column)?;
            self.evidence.explain(&column);
            fields.retain(|&id| id != left_out);
        }
        for id in fields.into_iter().filter(|_| !star_is_unread) {
            let output = Output { name: self.name_of(level, id), term: self.column_term(level, id) };
            self.push_output(output)?;
        }
        Ok(())
    }

    /// Reads a column as an expression of its own.
    pub fn column_term(&mut self, level: usize, id: FieldId) -> Term {
        self.block.trace = Trace::default();
        Term { value: self.read(level, id), trace: self.block.trace }
    }

    fn output(&mut self, expression: &Expr, name: Option<&Ident>) -> Bound<()> {
        let term = self.term(expression)?;
        self.push_output(Output { name: name.map(|name| Arc::new(Name::of(name))), term })
    }

    fn push_output(&mut self, output: Output) -> Bound<()> {
        if self.block.outputs.len() == MAX_OUTPUTS {
            return Err(self.refuse(format!("this select list is over the limit of {MAX_OUTPUTS} columns")));
        }
        self.block.outputs.push(output);
        // An output is kept, so it counts for more than a comparison does.
        self.spend(50)
    }

    /// The columns in a star's EXCEPT or EXCLUDE.
    fn left_out(&mut self, options: &WildcardAdditionalOptions) -> Bound<Vec<Ident>> {
        let WildcardAdditionalOptions {
            wildcard_token,
            opt_except,
            opt_exclude,
            opt_ilike,
            opt_replace,
            opt_rename,
            opt_alias,
        } = options;
        self.reach(wildcard_token.0.span.start);
        let other =
            opt_ilike.is_some() || opt_replace.is_some() || opt_rename.is_some() || opt_alias.is_some();
        self.forbid(&[(other, "this option of `*`")])?;
        let excluded = match opt_exclude {
            None => &[],
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names.as_slice(),
        };
        let mut columns = self.plain_names(excluded)?;
        if let Some(except) = opt_except {
            columns.extend([&except.first_element].into_iter().chain(&except.additional_elements).cloned());
        }
        Ok(columns)
    }
}
